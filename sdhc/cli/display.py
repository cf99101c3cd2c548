"""Progress on stderr, and tables on stdout."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

if TYPE_CHECKING:
    from sdhc.progress import OnProgress


def console() -> Console:
    """Prints users' text as it is, never as markup."""
    return Console(markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Text from a file, without the control characters that a terminal would obey."""
    return "".join(char if char.isprintable() else " " for char in text)


@contextmanager
def progress_bar() -> Iterator["OnProgress"]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    stderr = Console(stderr=True)
    bar = Progress(*columns, console=stderr, transient=True, redirect_stdout=False, disable=not stderr.is_terminal)
    with bar:
        task = bar.add_task("Preparing", total=1)
        yield lambda progress: bar.update(task, completed=progress.share, description=progress.activity)
