"""A few warm worker processes, each with a thread that feeds it from the queue and replaces it when it dies.

Each move of a slider cancels a training. Here the next work is done 0.05 s later, on the same worker. A library pool
can stop running work only by ending its worker, and a new one takes 4.7 s of CPU to warm up. Nor could we keep just
the pipe: a `ProcessPoolExecutor`'s worker outlives a killed server, so the pool would need a watchdog added.
"""

import math
import pickle
import threading
import time

from joblib.externals import loky

from sdhc.progress import Progress
from sdhc_ui.background.fair_queue import FairQueue
from sdhc_ui.background.ticket import Ticket
from sdhc_ui.background.worker_loop import (
    BundleFailed,
    BundleFinished,
    Reply,
    StartBundle,
    StopBundle,
    receive,
    send,
    serve,
)

POLL_SECONDS = 0.05
RESTART_SECONDS = 1.0
STOP_SECONDS = 5.0
"""Work that has not stopped this long after it was cancelled loses its worker."""
DIED = "The worker process died twice on this work, most often for want of memory. Ask for less at once."
OVERDUE = "This ran past the time limit for visitors. Ask for less, or run it on your own machine."
_WORKER_LOST = (EOFError, OSError)


def default_cores() -> int:
    return min(max(loky.cpu_count(), 2), 4)


class _Worker:
    def __init__(self) -> None:
        context = loky.backend.get_context("loky")  # The standard library's "spawn" would run app/main.py again.
        self.pipe, workers_end = context.Pipe()
        self.process = context.Process(target=serve, args=(workers_end,), daemon=True)
        self.process.start()
        workers_end.close()
        self.is_ready = False

    def wait_until_ready(self) -> None:
        receive(self.pipe)
        self.is_ready = True

    def end(self) -> None:
        self.is_ready = False
        self.pipe.close()
        self.process.terminate()
        self.process.join()


class WorkerPool:
    def __init__(self, queue: FairQueue) -> None:
        self._queue = queue
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()
        self._is_closed = False
        # The last thread starts its worker only when the queue asks for one more than it has cores.
        for number in range(1, queue.cores + 2):
            threading.Thread(target=self._supervise, args=(number,), daemon=True).start()

    @property
    def pids(self) -> list[int]:
        with self._lock:
            return [worker.process.pid for worker in self._workers.values()]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._workers.values():
                worker.process.terminate()

    def _supervise(self, number: int) -> None:
        self._queue.wait_for_need_of(number)
        while True:
            with self._lock:
                if self._is_closed:
                    return
                worker = _Worker()
                self._workers[number] = worker
            try:
                worker.wait_until_ready()
            except _WORKER_LOST:
                self._after_failed_start()
            else:
                self._feed(worker)
            worker.end()

    def _after_failed_start(self) -> None:
        """If no worker can even start, whatever waits would wait for ever."""
        time.sleep(RESTART_SECONDS)
        with self._lock:
            has_ready_worker = any(worker.is_ready for worker in self._workers.values())
        if not has_ready_worker:
            self._count_death(self._queue.line())

    def _feed(self, worker: _Worker) -> None:
        """Give a worker one bundle after another, until it is lost."""
        while True:
            bundle = self._queue.take(worker.process.is_alive)
            if not bundle:
                return
            try:
                reply = self._run(bundle, worker)
            except _WORKER_LOST:
                self._count_death(bundle)
                return
            self._record(bundle, reply)

    def _run(self, bundle: list[Ticket], worker: _Worker) -> Reply:
        """Pass on the bundle's progress until the worker replies, and stop it once none of its tickets is wanted."""
        try:
            send(worker.pipe, StartBundle([ticket.work for ticket in bundle]))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return BundleFailed(f"This work cannot be sent to a worker process: {error}")
        started = time.monotonic()
        stop_deadline = math.inf
        while time.monotonic() < stop_deadline:
            message = receive(worker.pipe) if worker.pipe.poll(POLL_SECONDS) else None
            if isinstance(message, Reply):
                return message
            for ticket in bundle:
                if isinstance(message, Progress):
                    ticket.report(message)
                if time.monotonic() - started > ticket.time_limit:
                    self._queue.fail(ticket, OVERDUE)
            if stop_deadline == math.inf and all(ticket.has_ended for ticket in bundle):
                send(worker.pipe, StopBundle())
                stop_deadline = time.monotonic() + STOP_SECONDS
        raise TimeoutError

    def _record(self, bundle: list[Ticket], reply: Reply) -> None:
        if isinstance(reply, BundleFinished):
            for ticket, pickled in zip(bundle, reply.pickled_results, strict=True):
                size = len(pickled) + len(pickle.dumps(ticket.work))
                self._queue.finish(ticket, pickle.loads(pickled), size)
        elif isinstance(reply, BundleFailed) and len(bundle) == 1:
            self._queue.fail(bundle[0], reply.error)
        else:
            for ticket in bundle:
                self._queue.run_again_alone(ticket)

    def _count_death(self, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            ticket.worker_deaths += 1
            if ticket.worker_deaths > 1:
                self._queue.fail(ticket, DIED)
            else:
                self._queue.run_again_alone(ticket)
