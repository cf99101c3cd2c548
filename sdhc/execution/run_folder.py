"""A folder of run files, such as the shipped ones or those that the user has saved."""

import contextlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from sdhc.config import RunConfig
from sdhc.errors import InputError
from sdhc.runs import checkpoint
from sdhc.runs.run import Run


@dataclass(frozen=True)
class RunFolder:
    """Writes are atomic, so any number of processes may share one."""

    folder: Path

    def files(self) -> list[Path]:
        return sorted(self.folder.glob(f"*{checkpoint.SUFFIX}"))

    def path(self, config: RunConfig) -> Path:
        return self._file(config.key)

    def find(self, config: RunConfig) -> Run | None:
        """The run with this identity, if the folder has it under its key."""
        try:
            return run_of(config, self.path(config).read_bytes())
        except OSError:
            return None

    def keep(self, run: Run) -> Path:
        """Save a run under a name made from its content, unless the folder has it already. It replaces no other."""
        return self.copy_of(run) or checkpoint.save(run, self._file(name_of(run)))

    def copy_of(self, run: Run) -> Path | None:
        """The file that holds this very run. It may have any name: version 0.2.0 named a file by its bytes."""
        name = name_of(run)
        candidates = [self._file(name), *self.files()]
        return next((path for path in candidates if _name_of_run_in(path) == name), None)

    def move(self, name: str, destination: "RunFolder") -> None:
        """Move a run to another folder. If it has gone already, there is nothing to do."""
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


def run_of(config: RunConfig, content: bytes) -> Run | None:
    """The stored run in these bytes. A damaged one, or one of another config, is as good as none."""
    try:
        run = checkpoint.from_bytes(content)
    except InputError:
        return None
    # The caller's config also knows where the source's files are.
    return replace(run, config=config) if run.config.key == config.key else None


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
