"""The time that something takes, and the peak memory of its process with all its children."""

import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil


class Peak:
    """Samples resident memory while a `with` block runs."""

    def __init__(self, pid: int | None = None, children: bool = True) -> None:
        self.process = psutil.Process(pid)
        self.children = children
        self.megabytes = 0
        self._stop = threading.Event()
        self._sampler = threading.Thread(target=self._sample)

    def __enter__(self) -> "Peak":
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._sampler.join()

    def _sample(self) -> None:
        while not self._stop.is_set():
            with contextlib.suppress(psutil.Error):
                self.megabytes = max(self.megabytes, self._resident_bytes() // 10**6)
            self._stop.wait(0.1)

    def _resident_bytes(self) -> int:
        processes = [self.process]
        if self.children:
            processes += self.process.children(recursive=True)
        return sum(process.memory_info().rss for process in processes)


def timed(action: Callable[[], object], pid: int | None = None) -> str:
    with Peak(pid) as peak:
        started = time.perf_counter()
        action()
        measured = f"{time.perf_counter() - started:.1f} s, {peak.megabytes} MB"
    print(measured, file=sys.stderr, flush=True)
    return measured


def run_command(words: list[str], folder: Path) -> str:
    with subprocess.Popen([sys.executable, "-m", "sdhc", *words], cwd=folder, stdout=subprocess.DEVNULL) as process:
        measured = timed(process.wait, process.pid)
    return measured if process.returncode == 0 else "failed"
