"""The fairness policy: in what order tickets wait, and which of them a free worker takes."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sdhc_ui.background.ticket import Ticket
from sdhc_ui.background.work_items import Priority, can_bundle


class _Rank(NamedTuple):
    """Compared field by field. Lower goes first."""

    is_abandoned: bool
    priority: Priority
    turn: int
    """1 for its owner's first ticket of that priority, 2 for the second, and so on."""
    last_served: float


def in_order(waiting: Iterable[Ticket], wanted: Collection[Ticket], last_served: Mapping[str, float]) -> list[Ticket]:
    """Owners take turns, the longest unserved first, however much each has asked for.

    Args:
        waiting: The oldest first.
        wanted: Those that some page still holds. The others go last.
        last_served: When each owner's work last started.
    """
    turns = Counter[tuple[str, Priority]]()
    ranks = {}
    for ticket in waiting:
        priority = ticket.work.priority
        turns[ticket.owner, priority] += 1
        ranks[ticket] = _Rank(
            is_abandoned=ticket not in wanted,
            priority=priority,
            turn=turns[ticket.owner, priority],
            last_served=last_served.get(ticket.owner, 0.0),
        )
    return sorted(ranks, key=ranks.__getitem__)


def long_running(tickets: Iterable[Ticket]) -> list[Ticket]:
    return [ticket for ticket in tickets if ticket.work.priority is Priority.LONG_RUNNING]


def next_bundle(line: Sequence[Ticket], running: Iterable[Ticket], workers: int, idle_workers: int) -> list[Ticket]:
    """The first ticket that may start, and those that can run with it, up to one idle worker's share of the line."""
    if len(long_running(running)) >= max(workers - 1, 1):
        line = [ticket for ticket in line if ticket.work.priority is not Priority.LONG_RUNNING]
    bundle = list(line[:1])
    share_of_line = math.ceil(len(line) / idle_workers)
    for candidate in line[1:share_of_line]:
        if _can_run_together([*bundle, candidate]):
            bundle.append(candidate)
    return bundle


def _can_run_together(tickets: Sequence[Ticket]) -> bool:
    if any(ticket.must_run_alone for ticket in tickets):
        return False
    return can_bundle([ticket.work for ticket in tickets])
