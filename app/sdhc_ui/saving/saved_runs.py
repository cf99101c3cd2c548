"""The runs that a person has saved, and their trash. The host's are files; a visitor's end with their session.

Keeping, deleting and restoring never call Streamlit, so a click cannot cut them short and any thread may do them.
Deleting or restoring a run that has already moved does nothing, which makes a double click harmless.
"""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import streamlit as st

from sdhc.errors import InputError
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder, name_of
from sdhc.runs import checkpoint
from sdhc.runs.run import Run
from sdhc_ui.access import permissions

VISITOR_BYTES = permissions.VISITOR_UPLOAD_MB * 10**6


@dataclass(frozen=True)
class SavedRun:
    """One run in a list."""

    place: str
    """Where it is kept, as the list says it."""
    version: str
    """Changes whenever the content does."""
    load: Callable[[], Run]
    content: Callable[[], bytes]


class HostRuns:
    def __init__(self) -> None:
        self._saved = store.saved()
        self._trash = store.trash()

    def keep(self, run: Run) -> str:
        """Save a run, and give its name. One that is in the trash comes back under the name it had."""
        deleted = self._trash.copy_of(run)
        if deleted:
            self.restore(deleted.stem)
        return self._saved.keep(run).stem

    def delete(self, name: str) -> None:
        self._saved.move(name, self._trash)

    def restore(self, name: str) -> None:
        self._trash.move(name, self._saved)

    def erase(self, names: Iterable[str]) -> None:
        """Remove these runs from the trash for good."""
        for name in names:
            self._trash.remove(name)

    def saved(self) -> dict[str, SavedRun]:
        """By name, the newest first."""
        return _file_entries("Saved", self._saved)

    def trash(self) -> dict[str, SavedRun]:
        return _file_entries("Trash", self._trash)


class VisitorRuns:
    """The same, in memory. A deleted run counts against the limit until it is erased."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes] = {}
        self._deleted: set[str] = set()
        self._lock = threading.Lock()

    def keep(self, run: Run) -> str:
        name = name_of(run)
        with self._lock:
            if name not in self._contents:
                content = checkpoint.to_bytes(run)
                bytes_kept = sum(map(len, self._contents.values()))
                if bytes_kept + len(content) > VISITOR_BYTES:
                    raise InputError(
                        f"A visitor keeps at most {permissions.VISITOR_UPLOAD_MB} MB of runs, the trash included. "
                        f"On Models, download and delete some, and empty the trash. {permissions.how_to_be_host()}"
                    )
                self._contents[name] = content
            self._deleted.discard(name)
        return name

    def delete(self, name: str) -> None:
        with self._lock:
            if name in self._contents:
                self._deleted.add(name)

    def restore(self, name: str) -> None:
        with self._lock:
            self._deleted.discard(name)

    def erase(self, names: Iterable[str]) -> None:
        with self._lock:
            for name in self._deleted.intersection(names):
                self._deleted.remove(name)
                del self._contents[name]

    def saved(self) -> dict[str, SavedRun]:
        return self._entries("This visit", deleted=False)

    def trash(self) -> dict[str, SavedRun]:
        return self._entries("Trash", deleted=True)

    def _entries(self, place: str, deleted: bool) -> dict[str, SavedRun]:
        with self._lock:
            return {
                name: SavedRun(
                    place, version=name, load=partial(checkpoint.from_bytes, content), content=partial(bytes, content)
                )
                for name, content in reversed(self._contents.items())
                if (name in self._deleted) == deleted
            }


type SavedRuns = HostRuns | VisitorRuns


def of_current_user() -> SavedRuns:
    if permissions.is_host():
        return HostRuns()
    return st.session_state.setdefault("visitor's runs", VisitorRuns())


def shipped() -> dict[str, SavedRun]:
    return _file_entries("Shipped", store.shipped())


def _file_entries(place: str, folder: RunFolder) -> dict[str, SavedRun]:
    modified: dict[Path, int] = {}
    for path in folder.files():
        with suppress(FileNotFoundError):  # Another tab has just moved it.
            modified[path] = path.stat().st_mtime_ns
    return {
        path.stem: SavedRun(
            place, version=f"{path} {modified[path]}", load=partial(checkpoint.load, path), content=path.read_bytes
        )
        for path in sorted(modified, key=modified.__getitem__, reverse=True)
    }
