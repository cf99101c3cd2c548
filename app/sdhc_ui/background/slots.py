"""Background work from a page: ask for it on every run, show its progress, and get it when it is finished.

A slot names one place on one page. Asking it for something else drops what it held.
"""

import atexit
import gc
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
import torch

from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background.fair_queue import FairQueue
from sdhc_ui.background.ticket import Ticket, TicketState
from sdhc_ui.background.work_items import Call, Priority, Work
from sdhc_ui.background.worker_pool import OVERDUE, WorkerPool, default_cores
from sdhc_ui.controls import widget_keys

TICK_SECONDS = 0.3
ANIMATION_TICK_SECONDS = 0.1
CROWDED_TICK_SECONDS = 2.0
"""A class of thirty cannot all have ten frames a second."""


@st.cache_resource(show_spinner=False)
def queue() -> FairQueue:
    """The server's one queue. The first call starts its workers."""
    torch.set_num_threads(1)  # Each session is a thread already, and the other cores are the workers'.
    # A full collection walks all of torch and stalls every page. Of 100 runs of Compare, the slowest takes 0.68 s
    # without this and 0.18 s with it.
    gc.freeze()
    fair_queue = FairQueue(default_cores())
    pool = WorkerPool(fair_queue)
    atexit.register(pool.close)
    return fair_queue


@st.cache_resource(scope="session", show_spinner=False, on_release=lambda owner: queue().leave(owner))
def owner() -> str:
    """The queue's name for this browser tab."""
    return uuid.uuid4().hex


@dataclass
class _SlotKeys:
    """What a page remembers of a slot, as keys of work."""

    requested: set[str] = field(default_factory=set)
    clicked: set[str] = field(default_factory=set)
    """Started by a button. It runs on while the controls are elsewhere, until the next click."""
    cancelled: set[str] = field(default_factory=set)


def _slot_keys(slot: str) -> _SlotKeys:
    return st.session_state.setdefault(f"slot {slot}", _SlotKeys())


def call(
    slot: str,
    function: Callable[..., Any],
    *arguments: Any,
    key: str,
    button: str | None = None,
    priority: Priority = Priority.LONG_RUNNING,
) -> Any:
    """`function(on_progress, *arguments)` in a worker. Until it is done, this shows its progress and gives None.

    Args:
        slot: See the module's text.
        function: Importable from `sdhc` or `sdhc_ui`. Its result is shared between sessions, so never change it.
        key: Names everything that the result depends on. Key an upload by its SHA-256.
        button: A label, if the work should wait for a click.
        priority: INTERACTIVE for a second or two.
    """
    work = Call(f"{function.__module__}.{function.__qualname__} {key}", function, arguments, priority)
    return result_of(slot, work, button)


def result_of(slot: str, work: Call, button: str | None = None) -> Any:
    """`call`, for work that is already described."""
    tickets = start(slot, [work], button)
    if not tickets:
        return None
    (ticket,) = tickets
    if ticket.has_ended:
        return ticket.result
    follow(slot, tickets)
    return None


def start(slot: str, works: Sequence[Work], button: str | None = None) -> list[Ticket]:
    """The tickets of this work, or none while it waits for its button. Work that is under way needs no click."""
    slot_keys = _slot_keys(slot)
    keys = {work.key for work in works}
    if _needs_click(slot, keys, has_button=bool(button)) and not _start_button(slot, button or "Start again"):
        works = []
    if works:
        slot_keys.cancelled = set()
        slot_keys.requested = keys
        if button:
            slot_keys.clicked = keys
    earlier_keys = slot_keys.clicked - keys
    earlier = [ticket.work for ticket in held(slot) if ticket.key in earlier_keys and not ticket.has_ended]
    tickets = queue().submit(owner(), slot, [*works, *earlier], permissions.time_limit())
    tickets = tickets[: len(works)]
    failed = [ticket for ticket in tickets if ticket.state is TicketState.FAILED]
    if failed:
        _show_failures(slot, failed)
    return tickets


def held(slot: str) -> list[Ticket]:
    return queue().held(owner(), slot)


def _needs_click(slot: str, keys: set[str], has_button: bool) -> bool:
    if not keys:
        return False
    if keys <= _slot_keys(slot).cancelled:
        return True
    unheld_keys = keys - {ticket.key for ticket in held(slot)}
    return has_button and any(queue().find(key) is None for key in unheld_keys)


def _start_button(slot: str, label: str) -> bool:
    """Whether it was clicked, in which case it disappears."""
    placeholder = st.empty()
    clicked = placeholder.button(label, key=f"start_{slot}", type="primary", icon=":material/play_arrow:")
    if clicked:
        placeholder.empty()
    return clicked


def _show_failures(slot: str, failed: Sequence[Ticket]) -> None:
    errors = list(dict.fromkeys(ticket.error for ticket in failed))
    if OVERDUE in errors:
        errors.append(permissions.how_to_be_host())
    st.error(text.plain(" ".join(errors)))
    st.button(
        "Try again",
        key=widget_keys.about(f"again_{slot}", (ticket.key for ticket in failed)),
        on_click=queue().retry,
        args=(owner(), slot, failed, permissions.time_limit()),
    )


def follow(
    slot: str, tickets: list[Ticket], draw: Callable[[], None] | None = None, wait_for_all: bool = False
) -> None:
    """Tick while these tickets are under way, and run the page again when one ends, or else when all have.

    `draw` is called at every tick in place of the progress bar, and once if nothing is under way.
    """

    def tick() -> None:
        ended = [ticket.has_ended for ticket in tickets]
        if any(ended) and (all(ended) or not wait_for_all):
            st.rerun()
        if draw:
            draw()
        else:
            show_progress(slot, tickets)

    # A fragment even when nothing is under way, so that what it draws keeps its place on the page.
    if tickets or draw:
        st.fragment(tick, run_every=_tick_seconds(tickets, is_animated=draw is not None))()


def _tick_seconds(tickets: Sequence[Ticket], is_animated: bool) -> float | None:
    if not tickets:
        return None
    if queue().is_crowded:
        return CROWDED_TICK_SECONDS
    if is_animated and all(ticket.work.priority is Priority.INTERACTIVE for ticket in tickets):
        return ANIMATION_TICK_SECONDS
    return TICK_SECONDS


def show_progress(slot: str, tickets: list[Ticket]) -> None:
    """A bar with the place in line, and a button to cancel."""
    slot_keys = _slot_keys(slot)
    share_left = sum(1 - ticket.progress.share for ticket in tickets) / len(slot_keys.requested)
    with st.container(horizontal=True, vertical_alignment="center", key=f"progress_{slot}"):
        st.progress(min(max(1 - share_left, 0.0), 1.0), text.plain(_status(tickets)))
        key = widget_keys.about(f"cancel_{slot}", sorted(slot_keys.requested))
        if st.button("Cancel", key=key, type="tertiary", icon=":material/close:"):
            slot_keys.cancelled = slot_keys.requested
            queue().cancel(owner(), slot, slot_keys.requested)
            st.rerun()


def _status(tickets: Sequence[Ticket]) -> str:
    for ticket in tickets:
        if ticket.state is TicketState.RUNNING:
            return ticket.progress.activity or "Starting"
    return f"Waiting: number {queue().place_in_line(tickets) or 1} in line"
