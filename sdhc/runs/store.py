"""Where runs are kept: shipped with the product, saved by the user, or cached."""

import contextlib
import hashlib
import os
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sdhc.config import RunConfig
from sdhc.errors import InputError
from sdhc.paths import CHECKPOINTS, cache_folder, data_folder, write_atomically
from sdhc.registry import UNTRACKED
from sdhc.runs import checkpoint
from sdhc.runs.run import Run

CACHE_BYTES = 2**30
CACHE_FILES = 5000
SCORES = "scores.zip"
"""The shipped runs that have no weights, in one file."""


@dataclass(frozen=True)
class Store:
    """A folder of runs. Writes are atomic, so any number of processes may share it."""

    folder: Path

    def files(self) -> list[Path]:
        return sorted(self.folder.glob(f"*{checkpoint.SUFFIX}"))

    def path(self, config: RunConfig) -> Path:
        return self.folder / f"{config.key}{checkpoint.SUFFIX}"

    def find(self, config: RunConfig) -> Run | None:
        """The run with this identity. A damaged file, or another run under its name, is as good as none."""
        try:
            run = checkpoint.load(self.path(config))
        except InputError:
            return None
        if run.config.key != config.key:
            return None
        run.config = config
        return run

    def keep(self, run: Run) -> Path:
        """Save a run under a name made from its content, so that it never replaces another."""
        content = checkpoint.to_bytes(run)
        path = self.folder / f"{name_of(content)}{checkpoint.SUFFIX}"
        write_atomically(path, content)
        return path


def name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def shipped() -> Store:
    return Store(CHECKPOINTS)


def saved() -> Store:
    """The user's own. Nothing is evicted from it, and an uploaded run never answers for a config."""
    return Store(data_folder() / "runs")


def cached() -> Store:
    return Store(cache_folder() / "runs")


def find(config: RunConfig, weights: bool = False) -> Run | None:
    """A shipped or cached run of this config; with `weights`, only one that has them."""
    if UNTRACKED in config.plugins:
        return None
    if run := cached().find(config):
        with contextlib.suppress(OSError):
            os.utime(cached().path(config))
        return run
    return shipped().find(config) or (None if weights else _shipped_scores(config))


@cache
def _archive(path: Path) -> dict[str, bytes]:
    with contextlib.suppress(OSError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
    return {}


def _shipped_scores(config: RunConfig) -> Run | None:
    content = _archive(CHECKPOINTS / SCORES).get(shipped().path(config).name)
    return replace(checkpoint.from_bytes(content), config=config) if content else None


def remember(runs: list[Run]) -> None:
    """Cache runs, and evict the longest unused past the cache's bounds. A full disk costs only the caching."""
    store = cached()
    with contextlib.suppress(InputError, OSError):
        for run in runs:
            if UNTRACKED not in run.config.plugins:
                checkpoint.save(run, store.path(run.config))
    with contextlib.suppress(OSError):
        total = 0
        newest = sorted(
            ((entry.stat(), entry.path) for entry in os.scandir(store.folder)), key=lambda e: -e[0].st_mtime
        )
        for at, (status, path) in enumerate(newest):
            if (total := total + status.st_size) > CACHE_BYTES or at >= CACHE_FILES:
                Path(path).unlink(missing_ok=True)
