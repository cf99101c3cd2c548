"""What runs in a worker process, and the messages that it exchanges with the server."""

import contextlib
import pickle
import signal
import time
import traceback
from dataclasses import dataclass
from multiprocessing.connection import Connection

import psutil
import threadpoolctl
import torch

from sdhc.errors import InputError, memory_explained
from sdhc.execution.comparing import compare
from sdhc.progress import Progress
from sdhc.registry import load_plugins
from sdhc_ui.background.work_items import Work, run_bundle

REPORT_SECONDS = 0.05
NICENESS = 4


@dataclass(frozen=True)
class StartBundle:
    """To a worker. It answers with any number of `Progress` messages, and then one `Reply`."""

    bundle: list[Work]


class StopBundle:
    """To a worker, which ignores it if the bundle has ended meanwhile."""


class WorkerReady:
    """A worker's first message."""


@dataclass(frozen=True)
class BundleFinished:
    pickled_results: list[bytes]


@dataclass(frozen=True)
class BundleFailed:
    error: str


class BundleStopped:
    """The answer to `StopBundle`."""


Reply = BundleFinished | BundleFailed | BundleStopped
Message = StartBundle | StopBundle | WorkerReady | Progress | Reply


def send(pipe: Connection, message: Message) -> None:
    """Plain pickle, since the pipe's own would put each tensor in a shared-memory file."""
    pipe.send_bytes(pickle.dumps(message))


def receive(pipe: Connection) -> Message:
    return pickle.loads(pipe.recv_bytes())


def serve(pipe: Connection) -> None:
    """Run bundles until the server's end of the pipe closes, as it does when the server is killed."""
    _prepare_process()
    with contextlib.suppress(EOFError, OSError):
        send(pipe, WorkerReady())
        while True:
            message = receive(pipe)
            if isinstance(message, StartBundle):
                send(pipe, _run(message.bundle, pipe))


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process, and the server ends this one.
    threadpoolctl.threadpool_limits(1)
    torch.set_num_threads(1)
    load_plugins()
    compare(device="cpu", cache=False, options={"steps": 2})  # The first training pays for lazy imports.
    # Pages are drawn by the server, which must not wait behind training.
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", max(process.nice(), NICENESS)))


class _StopRequested(BaseException):
    """Not an `Exception`, so that the work's own error handling lets it through."""


def _run(bundle: list[Work], pipe: Connection) -> Reply:
    last_sent = 0.0

    def on_progress(progress: Progress) -> None:
        nonlocal last_sent
        if pipe.poll():
            raise _StopRequested
        if progress.live or time.monotonic() - last_sent > REPORT_SECONDS:
            last_sent = time.monotonic()
            send(pipe, progress)

    try:
        with memory_explained():
            return BundleFinished([pickle.dumps(result) for result in run_bundle(bundle, on_progress)])
    except _StopRequested:
        return BundleStopped()
    except InputError as error:
        return BundleFailed(str(error))
    except Exception as error:
        traceback.print_exc()
        return BundleFailed(f"The work failed with {type(error).__name__}. The server's terminal says where.")
