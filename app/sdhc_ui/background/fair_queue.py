"""One bounded, fair queue in front of a few warm worker processes.

An owner keeps named slots, and each slot holds the jobs that it last asked for. Equal work is one job whoever asks,
and a job is dropped once its last slot asks for something else.
"""

import atexit
import contextlib
import math
import pickle
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, Literal

from joblib.externals import loky

from sdhc.errors import InputError
from sdhc_ui.background.requests import Pace, Work, receive, send, serve

MAX_WAITING = 1000
MAX_WAITING_EACH = 200
RESULT_BYTES = 2**28
STOP_SECONDS = 5.0
"""Work that has not stopped this long after it was cancelled loses its worker."""
DIED = "The worker process died twice on this work, most often for want of memory. Ask for less at once."
OVERDUE = "This ran past the time limit for visitors. Ask for less, or run it on your own machine."


@dataclass(eq=False)
class Job:
    work: Work
    owner: str
    """Whose turn it takes."""
    seconds: float = math.inf
    """How long it may run."""
    state: Literal["waiting", "running", "done", "failed", "dropped"] = "waiting"
    share: float = 0.0
    activity: str = ""
    previews: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    error: str = ""
    size: int = 0
    deaths: int = 0
    alone: bool = False
    """Set when its stack fails, so that the fault stays with the job that has it."""
    ended: threading.Event = field(default_factory=threading.Event)


class Queue:
    def __init__(self, workers: int | None = None) -> None:
        self.cores = workers or min(max(loky.cpu_count(), 2), 4)
        self.size = 0
        self._changed = threading.Condition()
        self._active: dict[str, Job] = {}
        self._results: OrderedDict[str, Job] = OrderedDict()
        self._slots: dict[tuple[str, str], list[Job]] = {}
        self._served: dict[str, float] = {}
        self._processes: dict[int, Any] = {}
        self._ready: set[int] = set()
        self._idle = 0
        self._closed = False
        for _ in range(self.cores):
            self._add_worker()
        atexit.register(self.close)

    def submit(self, owner: str, slot: str, works: Sequence[Work], seconds: float = math.inf) -> list[Job]:
        """The job for each piece of work, in place of whatever the slot held. Asking again changes nothing."""
        with self._changed:
            held = {job.work.key: job for job in self._slots.get((owner, slot), ()) if job.state != "dropped"}
            jobs = [held.get(work.key) or self.find(work.key) or Job(work, owner, seconds) for work in works]
            self._hold(owner, slot, jobs)
            new = [job for job in jobs if job.state == "waiting" and job.work.key not in self._active]
            if new and len(self._active) + len(new) > MAX_WAITING:
                for abandoned in set(self._line()).difference(*self._slots.values()):
                    self._end(abandoned, "dropped")
            own = sum(job.owner == owner for job in self._active.values())
            if new and (len(self._active) + len(new) > MAX_WAITING or own + len(new) > MAX_WAITING_EACH):
                self._hold(owner, slot, [])
                raise InputError("The queue has no room for this. Ask for less at once, or try again in a minute.")
            self._active |= {job.work.key: job for job in new}
            # Slow work leaves one worker free. So that it can still have every core, one more is started for it.
            if self.size == self.cores <= sum(job.work.pace == Pace.SLOW for job in self._active.values()):
                self._add_worker()
            self._changed.notify_all()
            return jobs

    def find(self, key: str) -> Job | None:
        """The job for this work, if it is waiting, running or lately done."""
        with self._changed:
            if key in self._results:
                self._results.move_to_end(key)
            return self._active.get(key) or self._results.get(key)

    def held(self, owner: str, slot: str) -> list[Job]:
        return self._slots.get((owner, slot), [])

    def cancel(self, owner: str, slot: str) -> None:
        """Empty a slot. Jobs that another slot holds go on."""
        self.submit(owner, slot, [])

    def leave(self, owner: str) -> None:
        """Forget an owner but let the jobs finish, behind everyone else's: a reloaded page comes back for them."""
        with self._changed:
            self._slots = {name: jobs for name, jobs in self._slots.items() if name[0] != owner}
            self._served.pop(owner, None)

    def place(self, jobs: Sequence[Job]) -> int:
        """The place in line of the first of these jobs, from 1; 0 if none is waiting."""
        with self._changed:
            return next((at for at, job in enumerate(self._line(), 1) if job in jobs), 0)

    @property
    def crowd(self) -> int:
        """How many owners have work waiting or running."""
        with self._changed:
            return len({job.owner for job in self._active.values()})

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in list(self._processes.values())]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for process in self._processes.values():
                process.terminate()
            self._changed.notify_all()

    def _hold(self, owner: str, slot: str, jobs: list[Job]) -> None:
        before = self.held(owner, slot)
        self._slots[owner, slot] = jobs
        if released := {job for job in before if not job.ended.is_set()}.difference(jobs):
            for job in released.difference(*self._slots.values()):
                self._end(job, "dropped")

    def _end(self, job: Job, state: Literal["done", "failed", "dropped"], error: str = "") -> None:
        if job.ended.is_set():
            return
        job.state = state
        job.error = error
        job.share = 1.0
        if self._active.get(job.work.key) is job:
            del self._active[job.work.key]
        if state == "done":
            self._results[job.work.key] = job
            while sum(one.size for one in self._results.values()) > RESULT_BYTES:
                self._results.popitem(last=False)
        job.ended.set()

    def _line(self) -> list[Job]:
        """Owners take turns, the longest unserved first, however much each has asked for."""
        wanted = set().union(*self._slots.values())
        turns = Counter[tuple[str, Pace]]()
        order = {}
        for job in self._active.values():
            if job.state == "waiting":
                turns[job.owner, job.work.pace] += 1
                turn = turns[job.owner, job.work.pace]
                order[job] = job not in wanted, job.work.pace, turn, self._served.get(job.owner, 0.0)
        return sorted(order, key=order.__getitem__)

    def _next_stack(self) -> list[Job]:
        slow = sum(job.state == "running" and job.work.pace == Pace.SLOW for job in self._active.values())
        line = [job for job in self._line() if job.work.pace != Pace.SLOW or slow < max(self.size - 1, 1)]
        stack = line[:1]
        for job in line[1 : math.ceil(len(line) / self._idle)]:
            if not (job.alone or stack[0].alone) and job.work.joins([one.work for one in stack]):
                stack.append(job)
        return stack

    def _take(self, process: Any) -> list[Job]:
        """The next stack; none once the queue is closed or the worker is dead."""
        with self._changed:
            self._idle += 1
            stack: list[Job] = []
            while not self._closed and process.is_alive() and not (stack := self._next_stack()):
                self._changed.wait(1)
            self._idle -= 1
            present = {owner for owner, _ in self._slots}
            for job in stack:
                job.state = "running"
                if job.owner in present:
                    self._served[job.owner] = time.monotonic()
            return stack

    def _add_worker(self) -> None:
        threading.Thread(target=self._keep_worker, args=(self.size,), daemon=True).start()
        self.size += 1

    def _keep_worker(self, number: int) -> None:
        """Start a worker, feed it, and start another when it dies."""
        context = loky.backend.get_context("loky")
        while True:
            with self._changed:
                if self._closed:
                    return
                pipe, theirs = context.Pipe()
                process = context.Process(target=serve, args=(theirs,), daemon=True)
                process.start()
                self._processes[number] = process
                theirs.close()
            stack: list[Job] | None = None
            with pipe, contextlib.suppress(EOFError, OSError):
                receive(pipe)
                self._ready.add(number)
                while stack := self._take(process):
                    self._settle(stack, *self._follow(stack, pipe))
            self._ready.discard(number)
            process.terminate()
            process.join()
            if stack is None:
                time.sleep(1)
                # If no worker can even start, whatever waits would wait for ever.
                with self._changed:
                    stack = [] if self._ready else self._line()
            self._settle(stack, "died", None)

    def _follow(self, stack: list[Job], pipe: Connection) -> tuple[str, Any]:
        """Run a stack, passing on its progress, until it has an outcome."""
        try:
            send(pipe, [job.work for job in stack])
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return "failed", f"This work cannot be sent to a worker process: {error}"
        started = time.monotonic()
        stopped = math.inf
        while time.monotonic() < stopped + STOP_SECONDS:
            if pipe.poll(0.05):
                kind, content = receive(pipe)
                if kind != "progress":
                    return kind, content
                for job in stack:
                    job.share = content.share
                    job.activity = content.activity
                    job.previews = job.previews | content.live
            with self._changed:
                for job in stack:
                    if time.monotonic() > started + job.seconds:
                        self._end(job, "failed", OVERDUE)
            if stopped == math.inf and all(job.ended.is_set() for job in stack):
                send(pipe, "stop")
                stopped = time.monotonic()
        raise TimeoutError

    def _settle(self, stack: list[Job], outcome: str, content: Any) -> None:
        if outcome == "done":
            for job, pickled in zip(stack, content, strict=True):
                job.result = pickle.loads(pickled)
                job.size = len(pickled) + len(pickle.dumps(job.work))
        with self._changed:
            for job in stack:
                job.deaths += outcome == "died"
                if outcome == "done":
                    self._end(job, "done")
                elif job.deaths > 1 or (outcome == "failed" and len(stack) == 1):
                    self._end(job, "failed", content or DIED)
                elif not job.ended.is_set():
                    job.state = "waiting"
                    job.share = 0.0
                    job.alone = True
            self._changed.notify_all()
