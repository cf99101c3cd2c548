"""Where runs are kept: shipped with the product, saved by the user, or cached."""

import contextlib
import os
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from sdhc.config import RunConfig
from sdhc.errors import InputError
from sdhc.paths import CHECKPOINTS, cache_folder, data_folder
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
        return self._file(config.key)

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
        """Save a run under a name made from its content, unless the folder has it already. It replaces no other."""
        return self.copy_of(run) or checkpoint.save(run, self._file(name_of(run)))

    def copy_of(self, run: Run) -> Path | None:
        """The file that holds this very run. It may have any name: version 0.2.0 named a file by its bytes."""
        name = name_of(run)
        candidates = [self._file(name), *self.files()]
        return next((path for path in candidates if _name_of_run_in(path) == name), None)

    def move(self, name: str, destination: "Store") -> None:
        """Move a run to another store. If it has gone already, there is nothing to do."""
        source = self._file(name)
        try:
            destination.folder.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                source.replace(destination._file(name))
        except OSError as error:
            raise InputError(
                f"Could not move {source} to {destination.folder}: {error.strerror}. Check that both can be written."
            ) from error

    def remove(self, name: str) -> None:
        try:
            self._file(name).unlink(missing_ok=True)
        except OSError as error:
            raise InputError(
                f"Could not remove {self._file(name)}: {error.strerror}. Check its permissions."
            ) from error

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}{checkpoint.SUFFIX}"


def name_of(run: Run) -> str:
    return checkpoint.content_digest(run)[:20]


def _name_of_run_in(path: Path) -> str | None:
    """None if the file is missing or damaged."""
    try:
        status = path.stat()
        return _read_name(path, status.st_mtime_ns, status.st_size)
    except (OSError, InputError):
        return None


@lru_cache(maxsize=2**14)
def _read_name(path: Path, modified: int, size: int) -> str:
    """Cached until the file changes, so that saving many runs reads each of the folder's files only once."""
    return name_of(checkpoint.load(path))


def shipped() -> Store:
    return Store(CHECKPOINTS)


def saved() -> Store:
    """The user's own. Nothing is evicted from it, and an uploaded run never answers for a config."""
    return Store(data_folder() / "runs")


def trash() -> Store:
    """Saved runs that the user has deleted in the app, and can still restore."""
    return Store(data_folder() / "trash")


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
