"""What the queue can run, and the loop that runs it in a worker process."""

import contextlib
import hashlib
import pickle
import signal
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from multiprocessing.connection import Connection
from typing import Any, Protocol

import psutil
import threadpoolctl
import torch

from sdhc.config import RunConfig, by_data
from sdhc.errors import InputError, memory_explained
from sdhc.registry import load_plugins
from sdhc.runs.comparing import compare, execute
from sdhc.runs.fitting import Progress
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


class Reporter(Protocol):
    """A `Report` that tells the queue, and can carry pictures. It raises when the work has been cancelled."""

    def __call__(self, share: float, activity: str = "", previews: dict[str, Any] | None = None) -> None: ...


@dataclass(frozen=True)
class Call:
    """`function(report, *arguments)`, for any importable function. Equal keys must mean equal results."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    pace: Pace = Pace.SLOW

    def joins(self, stack: Sequence[Work]) -> bool:
        return False

    def run(self, stack: Sequence[Any], report: Reporter) -> list[Any]:
        return [self.function(report, *self.arguments)]


@dataclass(frozen=True)
class Training:
    """Some runs, whose result is a `Comparison`. Quick ones that wait at the same time share a stack."""

    configs: tuple[RunConfig, ...]
    device: str = "auto"
    pace: Pace = Pace.SLOW
    weights: bool = False
    preview: Callable[[Job], Any] | None = None
    """Makes a picture of a run in training. The queue's job holds the latest, by the run's key."""

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(repr(([one.key for one in self.configs], self.weights)).encode()).hexdigest()

    def joins(self, stack: Sequence[Work]) -> bool:
        alike = [one for one in stack if isinstance(one, Training) and one.device == self.device]
        runs = sum(len(one.configs) for one in (self, *alike))
        return len(alike) == len(stack) and self.pace == stack[0].pace == Pace.QUICK and runs <= STACK_RUNS

    def run(self, stack: Sequence[Any], report: Reporter) -> list[Any]:
        watched = {config: one.preview for one in stack if one.preview for config in map(id, one.configs)}

        due = 0.0  # Pictures cost time, so a crowded stack makes few.

        def on_progress(progress: Progress) -> None:
            nonlocal due
            live = [(config, job) for config, job in progress.live if id(config) in watched and time.monotonic() > due]
            report(progress.share, progress.activity, {config.key: watched[id(config)](job) for config, job in live})
            if live:
                due = time.monotonic() + REPORT_SECONDS * len(stack) ** 2

        configs = [config for one in stack for config in one.configs]
        result = execute(configs, self.device, on_progress=on_progress, weights=any(one.weights for one in stack))
        runs = {run.config.key: run for run in result.runs}
        failures = iter(result.failures)
        failed = {config.key: next(failures) for config in configs if config.key not in runs}
        each = ([config.key for config in one.configs] for one in stack)
        return [
            Comparison([runs[k] for k in keys if k in runs], result.seconds, [failed[k] for k in keys if k in failed])
            for keys in each
        ]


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

    def report(share: float, activity: str = "", previews: dict[str, Any] | None = None) -> None:
        nonlocal last
        if pipe.poll():
            raise _Stopped
        if previews or time.monotonic() - last > REPORT_SECONDS:
            last = time.monotonic()
            send(pipe, ("progress", (share, activity, previews or {})))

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
