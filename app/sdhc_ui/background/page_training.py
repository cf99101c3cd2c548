"""The runs that a page asks for: stored ones at once, and the rest through the queue."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from sdhc.config import RunConfig
from sdhc.execution.tasks import Need, Outcomes
from sdhc.runs.run import Comparison
from sdhc.training import devices
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background import slots
from sdhc_ui.background.ticket import Ticket, TicketState
from sdhc_ui.background.work_items import Preview, Priority, Training, is_interactive, split_by_data


@dataclass
class RunsSoFar(Comparison):
    """The runs that are finished, in the order asked for."""

    complete: bool = True
    pending: list[Ticket] = field(default_factory=list)
    """The tickets that had not ended when the runs were collected."""


def train_on_click(slot: str, configs: Sequence[RunConfig], device: str) -> RunsSoFar:
    """`collect`, with a button and then a progress bar. The page runs again as each group of runs finishes."""
    results = collect(slot, configs, device, always_ask=True)
    slots.follow(slot, results.pending)
    return results


def collect(
    slot: str,
    configs: Sequence[RunConfig],
    device: str,
    always_ask: bool = False,
    first_seed_need: Need = Need.RUN,
    preview: Preview | None = None,
) -> RunsSoFar:
    """The finished runs. The others start training, after a click unless they are quick.

    Args:
        slot: For `slots`.
        always_ask: Whether quick runs wait for the click too.
        first_seed_need: The first seed is the one that pages draw, so it may need its weights.
        preview: For the first seed's runs.
    """
    devices.resolve(device)
    quick = all(map(is_interactive, configs))
    trainings = _trainings(configs, device, Priority.of(quick), first_seed_need, preview)
    # Noted before the store is read, so that a ticket which ends in between counts as pending.
    ended = {ticket.key: ticket for ticket in slots.held(slot) if ticket.has_ended}
    outcomes: Outcomes = {}
    for training in trainings:
        outcomes |= _outcomes(slot, training, ended.get(training.key))

    held_keys = {ticket.key for ticket in slots.held(slot)}
    requested = [training for training in trainings if training.key in held_keys or _lacks_runs(training, outcomes)]
    permissions.check_runs([config for training in requested for config in training.configs], quick)
    missing_count = len({config.key for config in configs} - outcomes.keys())
    button = f"Train {text.counted(missing_count, 'run')}" if always_ask or not quick else None
    tickets = slots.start(slot, requested, button)
    pending = [ticket for ticket in tickets if ended.get(ticket.key) is not ticket]

    finished = Comparison.of([outcomes[config.key] for config in configs if config.key in outcomes])
    for failure in finished.failures:
        st.warning(text.plain(failure.message))
    complete = not pending and missing_count == 0
    return RunsSoFar(finished.runs, failures=finished.failures, complete=complete, pending=pending)


def _trainings(
    configs: Sequence[RunConfig], device: str, priority: Priority, first_seed_need: Need, preview: Preview | None
) -> list[Training]:
    trainings = []
    for group in split_by_data(configs):
        if group[0].seed == configs[0].seed:
            trainings.append(Training(group, device, priority, first_seed_need, preview))
        else:
            trainings.append(Training(group, device, priority))
    return trainings


def _outcomes(slot: str, training: Training, ended_ticket: Ticket | None) -> Outcomes:
    if ended_ticket is None or ended_ticket.state is not TicketState.DONE:
        return training.outcomes()
    outcomes = training.outcomes(ended_ticket.result)
    if _lacks_runs(training, outcomes):  # The store has evicted them since, so they are to be asked for again.
        slots.queue().cancel(slots.owner(), slot, {training.key})
    return outcomes


def _lacks_runs(training: Training, outcomes: Outcomes) -> bool:
    return any(config.key not in outcomes for config in training.configs)
