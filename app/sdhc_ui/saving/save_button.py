"""Save to Models: keep every run of a comparison, and first train those that shipped as scores without weights."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from sdhc.config import RunConfig
from sdhc.errors import InputError, memory_explained
from sdhc.execution.tasks import Need
from sdhc.runs.run import Comparison, Run
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background import slots
from sdhc_ui.background.fair_queue import FairQueue
from sdhc_ui.background.ticket import Ticket, TicketState
from sdhc_ui.background.work_items import Priority, Training, is_interactive, split_by_data
from sdhc_ui.controls import widget_keys
from sdhc_ui.saving import saved_runs

TICK_SECONDS = 0.5
POLL_SECONDS = 0.1


@dataclass(eq=False)
class SaveInProgress:
    """One click's work. It never waits on the page, so it goes on through other clicks, a page change or a reload."""

    destination: saved_runs.SavedRuns
    queue: FairQueue
    owner: str
    slot: str
    total: int
    saved: int = 0
    problems: list[str] = field(default_factory=list)
    tickets: list[Ticket] = field(default_factory=list)
    stopped: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    announced: bool = False

    def start(self, runs: Sequence[Run], device: str) -> None:
        self._keep([run for run in runs if run.weights])
        try:
            self._submit([run.config for run in runs if not run.weights], device)
        except InputError as error:
            self.problems.append(f"The others must be trained again to get their weights. {error}")
        if self.tickets:
            threading.Thread(target=self._keep_as_trained, daemon=True).start()
        else:
            self.ended.set()

    def outcome(self) -> str:
        total = text.counted(self.total, "run")
        if self.saved == self.total:
            return f"Saved {total} to Models."
        return " ".join([f"Saved {self.saved} of {total} to Models.", *dict.fromkeys(self.problems)])

    def _submit(self, configs: Sequence[RunConfig], device: str) -> None:
        quick = all(map(is_interactive, configs))
        permissions.check_runs(configs, quick)
        trainings = [Training(group, device, Priority.of(quick), Need.WEIGHTS) for group in split_by_data(configs)]
        self.tickets = self.queue.submit(self.owner, self.slot, trainings, permissions.time_limit())

    def _keep(self, runs: Sequence[Run]) -> None:
        for run in runs:
            try:
                with memory_explained():
                    self.destination.keep(run)
            except InputError as error:
                self.problems.append(str(error))
            else:
                self.saved += 1

    def _keep_as_trained(self) -> None:
        waiting = list(self.tickets)
        try:
            while waiting and not self.stopped.wait(POLL_SECONDS):
                for ticket in [ticket for ticket in waiting if ticket.has_ended]:
                    waiting.remove(ticket)
                    self._take_result(ticket)
            if waiting:
                self.problems.append("You stopped the training of the others.")
        finally:
            self.queue.cancel(self.owner, self.slot, {ticket.key for ticket in self.tickets})
            self.ended.set()

    def _take_result(self, ticket: Ticket) -> None:
        if ticket.state is not TicketState.DONE:
            self.problems.append(ticket.error or "The queue was full, and dropped the training of the others.")
            return
        assert isinstance(ticket.work, Training)
        trained = Comparison.of(list(ticket.work.outcomes(ticket.result).values()))
        self._keep(trained.runs)
        self.problems += [failure.message for failure in trained.failures]


def _saves() -> dict[str, SaveInProgress]:
    """This session's last save of each comparison."""
    return st.session_state.setdefault("saves", {})


def show(runs: Sequence[Run], device: str) -> None:
    """The button, and beside it the progress of any save or what kept this comparison's from finishing."""
    saves = _saves()
    slot = widget_keys.about("save", (run.config.key for run in runs))
    new_save = partial(SaveInProgress, saved_runs.of_current_user(), slots.queue(), slots.owner(), slot, len(runs))

    def under_way() -> bool:
        return slot in saves and not saves[slot].ended.is_set()

    def start() -> None:
        # Streamlit may end a run at any use of st.session_state, so this uses only what was gathered above.
        if not under_way():
            saves[slot] = new_save()
            saves[slot].start(runs, device)

    disabled = not runs or under_way()
    st.button("Save to Models", key=slot, icon=":material/bookmark_add:", disabled=disabled, on_click=start)
    show_progress()
    if slot in saves and saves[slot].announced and saves[slot].problems:
        st.warning(text.plain(saves[slot].outcome()))


def show_progress() -> None:
    """A bar for each save whose outcome is still to be announced. The page runs again when one ends."""
    pending = [save for save in _saves().values() if not save.announced]

    def tick() -> None:
        if any(save.ended.is_set() for save in pending):
            st.rerun()
        for save in pending:
            with st.container(horizontal=True, vertical_alignment="center", key=f"progress_{save.slot}"):
                status = f"Saved {save.saved} of {save.total}. The rest shipped without weights, and are training."
                st.progress(save.saved / save.total, status)
                st.button("Stop", key=f"stop_{save.slot}", on_click=save.stopped.set, type="tertiary")

    if pending:
        st.fragment(tick, run_every=TICK_SECONDS)()


def announce_finished() -> None:
    """Say how each finished save went, on whichever page the user is by now."""
    for save in list(_saves().values()):
        if save.ended.is_set() and not save.announced:
            if save.problems:
                st.toast(text.plain(save.outcome()), icon=":material/error:", duration="infinite")
            else:
                st.toast(save.outcome())
            save.announced = True
