"""The bounded queue in which visitors take turns. `turn_order` says who is next, and `worker_pool` runs the work.

An owner keeps named slots, and each slot holds the tickets that it last asked for. Equal work has one ticket whoever
asks, and a ticket is dropped once its last slot asks for something else.
"""

import math
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from sdhc.errors import InputError
from sdhc_ui.background import turn_order
from sdhc_ui.background.ticket import NOT_STARTED, Ticket, TicketState
from sdhc_ui.background.work_items import Call, Work

MAX_TICKETS = 1000
MAX_TICKETS_PER_OWNER = 200
MAX_RESULT_BYTES = 2**28


class FairQueue:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.worker_count = cores
        self._changed = threading.Condition()
        self._active: dict[str, Ticket] = {}
        """Those that wait or run, by key."""
        self._finished_calls: LRUCache[str, Ticket] = LRUCache(MAX_RESULT_BYTES, getsizeof=lambda ticket: ticket.size)
        """In memory, since an audit of an upload must stay off the disk. Finished training is in the store."""
        self._slots: dict[tuple[str, str], list[Ticket]] = {}
        """By owner and slot name."""
        self._last_served: dict[str, float] = {}
        self._idle_workers = 0

    # What pages call.

    def submit(self, owner: str, slot: str, works: Sequence[Work], time_limit: float = math.inf) -> list[Ticket]:
        """A ticket for each item of work, in place of whatever the slot held. Asking again changes nothing."""
        with self._changed:
            held = {ticket.key: ticket for ticket in self.held(owner, slot) if ticket.state is not TicketState.DROPPED}
            tickets = [held.get(work.key) or self.find(work.key) or Ticket(work, owner, time_limit) for work in works]
            for ticket in tickets:  # The host has no limit, even on work that a visitor asked for first.
                ticket.time_limit = max(ticket.time_limit, time_limit)
            self._hold(owner, slot, tickets)
            new = [ticket for ticket in tickets if not ticket.has_ended and ticket.key not in self._active]
            if new and not self._make_room(owner, len(new)):
                self._hold(owner, slot, [])
                raise InputError("The queue has no room for this. Ask for less at once, or try again in a minute.")
            self._active |= {ticket.key: ticket for ticket in new}
            # Long work leaves one worker free. So that it can still have every core, one more is started for it.
            if len(turn_order.long_running(self._active.values())) >= self.cores:
                self.worker_count = self.cores + 1
            self._changed.notify_all()
            return tickets

    def find(self, key: str) -> Ticket | None:
        """The ticket of this work, if it is waiting or running, or is a call that finished lately."""
        with self._changed:
            return self._active.get(key) or self._finished_calls.get(key)

    def held(self, owner: str, slot: str) -> list[Ticket]:
        return self._slots.get((owner, slot), [])

    def cancel(self, owner: str, slot: str, keys: Collection[str]) -> None:
        """Take the work with these keys out of a slot. It goes on if another slot holds it."""
        with self._changed:
            held = self.held(owner, slot)
            if held:
                self._hold(owner, slot, [ticket for ticket in held if ticket.key not in keys])

    def retry(self, owner: str, slot: str, failed: Collection[Ticket], time_limit: float) -> None:
        """Start these tickets' work afresh. The slot's other work goes on, as does the new if this is called twice."""
        with self._changed:
            held = [ticket for ticket in self.held(owner, slot) if ticket.state is not TicketState.DROPPED]
            self._hold(owner, slot, [ticket for ticket in held if ticket not in failed])
            self.submit(owner, slot, [ticket.work for ticket in held], time_limit)

    def leave(self, owner: str) -> None:
        """Forget an owner but let the work finish, behind everyone else's: a reloaded page comes back for it."""
        with self._changed:
            self._slots = {(holder, slot): held for (holder, slot), held in self._slots.items() if holder != owner}
            self._last_served.pop(owner, None)

    def line(self) -> list[Ticket]:
        """The waiting tickets, the next first."""
        with self._changed:
            return turn_order.in_order(self._in_state(TicketState.WAITING), self._wanted(), self._last_served)

    def place_in_line(self, tickets: Collection[Ticket]) -> int:
        """The place of the first of these tickets, from 1; 0 if none is waiting."""
        return next((place for place, ticket in enumerate(self.line(), 1) if ticket in tickets), 0)

    @property
    def is_crowded(self) -> bool:
        """Whether more owners have work than there are cores."""
        with self._changed:
            return len({ticket.owner for ticket in self._active.values()}) > self.cores

    # What the worker pool calls.

    def wait_for_need_of(self, worker_count: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.worker_count >= worker_count)

    def take(self, is_alive: Callable[[], bool]) -> list[Ticket]:
        """Wait for the bundle that a worker should run next. It is empty if the worker dies meanwhile."""
        with self._changed:
            self._idle_workers += 1
            bundle: list[Ticket] = []
            while not bundle and is_alive():
                running = self._in_state(TicketState.RUNNING)
                bundle = turn_order.next_bundle(self.line(), running, self.worker_count, self._idle_workers)
                if not bundle:
                    self._changed.wait(1)
            self._idle_workers -= 1
            present_owners = {owner for owner, _ in self._slots}
            for ticket in bundle:
                ticket.state = TicketState.RUNNING
                if ticket.owner in present_owners:
                    self._last_served[ticket.owner] = time.monotonic()
            return bundle

    def finish(self, ticket: Ticket, result: Any, size: int) -> None:
        with self._changed:
            if ticket.has_ended:
                return
            ticket.result = result
            ticket.size = size
            if isinstance(ticket.work, Call) and size <= self._finished_calls.maxsize:
                self._finished_calls[ticket.key] = ticket
            self._end(ticket, TicketState.DONE)

    def fail(self, ticket: Ticket, error: str) -> None:
        with self._changed:
            if not ticket.has_ended:
                ticket.error = error
                self._end(ticket, TicketState.FAILED)

    def run_again_alone(self, ticket: Ticket) -> None:
        with self._changed:
            if not ticket.has_ended:
                ticket.state = TicketState.WAITING
                ticket.progress = NOT_STARTED
                ticket.must_run_alone = True
                self._changed.notify_all()

    # The rest need the lock.

    def _in_state(self, state: TicketState) -> list[Ticket]:
        return [ticket for ticket in self._active.values() if ticket.state is state]

    def _wanted(self) -> set[Ticket]:
        return {ticket for held in self._slots.values() for ticket in held}

    def _hold(self, owner: str, slot: str, tickets: list[Ticket]) -> None:
        """Fill a slot, and drop the unfinished work that no slot holds any more."""
        released = {ticket for ticket in self.held(owner, slot) if not ticket.has_ended} - set(tickets)
        self._slots[owner, slot] = tickets
        if released:
            for ticket in released - self._wanted():
                self._end(ticket, TicketState.DROPPED)

    def _make_room(self, owner: str, count: int) -> bool:
        """Whether so many more tickets fit, if need be once the waiting work of those who left is dropped."""
        if len(self._active) + count > MAX_TICKETS:
            for abandoned in set(self._in_state(TicketState.WAITING)) - self._wanted():
                self._end(abandoned, TicketState.DROPPED)
        owned = sum(ticket.owner == owner for ticket in self._active.values())
        return len(self._active) + count <= MAX_TICKETS and owned + count <= MAX_TICKETS_PER_OWNER

    def _end(self, ticket: Ticket, state: TicketState) -> None:
        ticket.state = state
        ticket.progress = replace(ticket.progress, share=1.0)
        if self._active.get(ticket.key) is ticket:
            del self._active[ticket.key]
        ticket.ended.set()
        self._changed.notify_all()
