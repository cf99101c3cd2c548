"""The files that a command writes. Nothing that is already there is replaced unasked."""

import contextlib
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from typer import Context

from sdhc.errors import InputError
from sdhc.paths import cache_folder, write_atomically

FLAGS_IGNORED_ON_RESUME = ("force", "workers", "scheduler", "stack", "device", "no_cache")
"""They say where a study runs and not what it computes, so they may change when it is resumed."""


@dataclass(frozen=True)
class Output:
    force: bool
    study: str | None = None
    """Names a command that can be resumed. It may replace what it wrote itself, if nobody has changed that since."""

    @classmethod
    def of_study(cls, context: Context) -> Self:
        settings = sorted(
            (name, value) for name, value in context.params.items() if name not in FLAGS_IGNORED_ON_RESUME
        )
        return cls(force=context.params["force"], study=repr((context.command.name, settings)))

    def check(self, *paths: Path) -> None:
        """Call it before the work starts, so that a refusal costs nothing."""
        for path in paths:
            if path.is_dir():
                raise InputError(f"{path} is a folder, where a file is to be written. Choose another --out.")
            for parent in path.parents:
                if parent.is_file():
                    raise InputError(f"{parent} is a file, where a folder is needed. Choose another --out.")
            if path.exists() and not self.force and not self._is_own_output(path):
                raise InputError(f"{path} is already there. Choose another --out, or add --force to replace it.")

    def write(self, path: Path, content: bytes) -> None:
        self.check(path)  # A file may have appeared while the work ran.
        if self.study is not None:
            with contextlib.suppress(InputError):  # Without its receipt, the same command only needs --force.
                write_atomically(self._receipt(path, hashlib.sha256(content).hexdigest()), b"")
        write_atomically(path, content)

    def _is_own_output(self, path: Path) -> bool:
        with contextlib.suppress(OSError), path.open("rb") as file:
            return self._receipt(path, hashlib.file_digest(file, "sha256").hexdigest()).exists()
        return False

    def _receipt(self, path: Path, digest: str) -> Path:
        """An empty file, whose name says that this study wrote that content to that path."""
        name = hashlib.sha256(repr((self.study, str(path.resolve()), digest)).encode()).hexdigest()
        return cache_folder() / "outputs" / name
