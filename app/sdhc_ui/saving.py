"""Save to Models: keep every run of a comparison, and first train those that shipped as scores without weights."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from sdhc.config import RunConfig
from sdhc.errors import InputError, memory_explained
from sdhc.execution.tasks import Need
from sdhc.runs.run import Run
from sdhc_ui import saved_runs, text
from sdhc_ui.access import permissions
from sdhc_ui.background import work
from sdhc_ui.background.fair_queue import Job, Queue
from sdhc_ui.background.requests import Pace, Training, pieces
from sdhc_ui.controls import widget_keys

TICK_SECONDS = 0.5


@dataclass(eq=False)
class Save:
    """One click's work. It never waits on the page, so it goes on through other clicks, a page change or a reload."""

    destination: saved_runs.SavedRuns
    queue: Queue
    owner: str
    slot: str
    total: int
    saved: int = 0
    problems: list[str] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)
    stopped: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)
    announced: bool = False

    def start(self, runs: Sequence[Run], device: str) -> None:
        self._keep([run for run in runs if run.weights])
        try:
            self._submit([run.config for run in runs if not run.weights], device)
        except InputError as error:
            self.problems.append(f"The others must be trained again to get their weights. {error}")
        if self.jobs:
            threading.Thread(target=self._keep_as_trained, daemon=True).start()
        else:
            self.ended.set()

    def outcome(self) -> str:
        noun = "run" if self.total == 1 else "runs"
        if self.saved == self.total:
            return f"Saved {self.total} {noun} to Models."
        return " ".join([f"Saved {self.saved} of {self.total} {noun} to Models.", *dict.fromkeys(self.problems)])

    def _submit(self, configs: Sequence[RunConfig], device: str) -> None:
        quick = all(map(work.is_quick, configs))
        permissions.check_runs(configs, quick)
        pace = Pace.QUICK if quick else Pace.SLOW
        trainings = [Training(piece, device, pace, Need.WEIGHTS) for piece in pieces(configs)]
        self.jobs = self.queue.submit(self.owner, self.slot, trainings, permissions.seconds())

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
        waiting = list(self.jobs)
        try:
            while waiting and not self.stopped.wait(0.1):
                for job in [job for job in waiting if job.ended.is_set()]:
                    waiting.remove(job)
                    self._take_result(job)
            if waiting:
                self.problems.append("You stopped the training of the others.")
        finally:
            if self.queue.held(self.owner, self.slot):
                self.queue.cancel(self.owner, self.slot)
            self.jobs = []  # Their results hold weights, which would stay in memory for the whole session.
            self.ended.set()

    def _take_result(self, job: Job) -> None:
        if job.state == "done":
            self._keep(job.result.runs)
            self.problems += [failure.message for failure in job.result.failures]
        else:
            self.problems.append(job.error or "The queue was full, and dropped the training of the others.")


def _saves() -> dict[str, Save]:
    """This session's last save of each comparison."""
    return st.session_state.setdefault("saves", {})


def button(runs: Sequence[Run], device: str) -> None:
    """The button, and beside it the progress of any save or what kept this comparison's from finishing."""
    saves = _saves()
    slot = widget_keys.about("save", (run.config.key for run in runs))
    new_save = partial(Save, saved_runs.own(), work.queue(), work.owner(), slot, len(runs))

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
                saying = f"Saved {save.saved} of {save.total}. The rest shipped without weights, and are training."
                st.progress(save.saved / save.total, saying)
                st.button("Stop", key=f"stop_{save.slot}", on_click=save.stopped.set, type="tertiary")

    if pending:
        st.fragment(tick, run_every=TICK_SECONDS)()


def announce() -> None:
    """Say how each finished save went, on whichever page the user is by now."""
    for save in list(_saves().values()):
        if save.ended.is_set() and not save.announced:
            if save.problems:
                st.toast(text.plain(save.outcome()), icon=":material/error:", duration="infinite")
            else:
                st.toast(save.outcome())
            save.announced = True
