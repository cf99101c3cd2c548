"""What the queue can run, and the loop that runs it in a worker process."""

import contextlib
import hashlib
import pickle
import signal
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from multiprocessing.connection import Connection
from typing import Any

import psutil
import threadpoolctl
import torch

from sdhc.config import RunConfig, by_data
from sdhc.errors import InputError, memory_explained
from sdhc.execution.comparing import compare
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Need, Task
from sdhc.progress import OnProgress, Progress
from sdhc.registry import load_plugins
from sdhc.runs.run import Comparison
from sdhc.training.job import Job

REPORT_SECONDS = 0.05
STACK_RUNS = 30
"""All the runs of a stack finish together, so a larger one keeps its first owner waiting."""


class Pace(IntEnum):
    """Lower goes first."""

    SLOW = 0
    """Never given the last worker, so it holds nobody up by going first."""
    QUICK = 1
    SPARE = 2
    """Only when nothing else waits."""


@dataclass(frozen=True)
class Call:
    """`function(on_progress, *arguments)`, for any importable function. Equal keys must mean equal results."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    pace: Pace = Pace.SLOW

    def joins(self, stack: Sequence[Work]) -> bool:
        return False

    def run(self, stack: Sequence[Any], on_progress: OnProgress) -> list[Any]:
        return [self.function(on_progress, *self.arguments)]


@dataclass(frozen=True)
class Training:
    """Some runs, whose result is a `Comparison`. Quick ones that wait at the same time share a stack."""

    configs: tuple[RunConfig, ...]
    device: str = "auto"
    pace: Pace = Pace.SLOW
    need: Need = Need.RUN
    preview: Callable[[Job], Any] | None = None
    """Makes a picture of a run in training. The queue's job holds the latest, by the run's key."""

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(([one.key for one in self.configs], self.need)).encode()).hexdigest()

    def joins(self, stack: Sequence[Work]) -> bool:
        alike = [one for one in stack if isinstance(one, Training) and one.device == self.device]
        runs = sum(len(one.configs) for one in (self, *alike))
        return len(alike) == len(stack) and self.pace == stack[0].pace == Pace.QUICK and runs <= STACK_RUNS

    def run(self, stack: Sequence[Any], on_progress: OnProgress) -> list[Any]:
        previews = {
            config.key: training.preview for training in stack if training.preview for config in training.configs
        }
        next_pictures_at = 0.0

        def report_with_pictures(progress: Progress) -> None:
            nonlocal next_pictures_at
            pictures = {}
            if time.monotonic() > next_pictures_at:
                pictures = {key: previews[key](job) for key, job in progress.live.items() if key in previews}
            on_progress(replace(progress, live=pictures))
            if pictures:  # They cost time, so a crowded stack makes few.
                next_pictures_at = time.monotonic() + REPORT_SECONDS * len(stack) ** 2

        started = time.perf_counter()
        tasks = [Task(config, training.need) for training in stack for config in training.configs]
        resources = Resources(workers=1, device=self.device, stack=STACK_RUNS)
        outcomes = execute(tasks, resources, report_with_pictures)
        seconds = time.perf_counter() - started
        return [Comparison.of([outcomes[config.key] for config in training.configs], seconds) for training in stack]


Work = Call | Training


def pieces(configs: Sequence[RunConfig]) -> list[tuple[RunConfig, ...]]:
    """Runs grouped by the data they read. Pieces go to different workers, and others' work can go between them."""
    return [tuple(all_[at : at + STACK_RUNS]) for all_ in by_data(configs) for at in range(0, len(all_), STACK_RUNS)]


class _Stopped(BaseException):
    """Not an `Exception`, so that the work's own error handling lets it through."""


def serve(pipe: Connection) -> None:
    """A worker's life. It ends when the queue's end of the pipe closes, as it does when the server is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpoolctl.threadpool_limits(1)
    torch.set_num_threads(1)
    load_plugins()
    compare(device="cpu", cache=False, options={"steps": 2})  # The first training pays for lazy imports.
    # Pages are drawn by the server, which must not wait behind training.
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(psutil.Process().nice(), 4)))
    with contextlib.suppress(EOFError, OSError):
        send(pipe, "ready")
        while True:
            if (stack := receive(pipe)) != "stop":
                send(pipe, _outcome(stack, pipe))


def _outcome(stack: Sequence[Work], pipe: Connection) -> tuple[str, Any]:
    last = 0.0

    def report(progress: Progress) -> None:
        nonlocal last
        if pipe.poll():
            raise _Stopped
        pictures = progress.live if isinstance(stack[0], Training) else {}
        if pictures or time.monotonic() - last > REPORT_SECONDS:
            last = time.monotonic()
            send(pipe, ("progress", replace(progress, live=pictures)))

    try:
        with memory_explained():
            return "done", [pickle.dumps(result) for result in stack[0].run(stack, report)]
    except _Stopped:
        return "stopped", None
    except InputError as error:
        return "failed", str(error)
    except Exception as error:
        traceback.print_exc()
        return "failed", f"The work failed with {type(error).__name__}. The server's terminal says where."


def send(pipe: Connection, message: Any) -> None:
    """Plain pickle, since the pipe's own would put each tensor in a shared-memory file."""
    pipe.send_bytes(pickle.dumps(message))


def receive(pipe: Connection) -> Any:
    return pickle.loads(pipe.recv_bytes())
