"""One item of work in the queue: whose it is, how far it has got, and how it ended."""

import math
import threading
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from sdhc.progress import Progress
from sdhc_ui.background.work_items import Work

NOT_STARTED = Progress(0.0, "")


class TicketState(Enum):
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    DROPPED = auto()
    """Nobody wants it any more."""


@dataclass(eq=False)
class Ticket:
    work: Work
    owner: str
    """Whose turn it takes."""
    time_limit: float = math.inf
    """How many seconds it may run."""
    state: TicketState = TicketState.WAITING
    progress: Progress = NOT_STARTED
    """Its `live` holds the latest preview of each run."""
    result: Any = None
    error: str = ""
    size: int = 0
    """The bytes that its work and its result take."""
    worker_deaths: int = 0
    must_run_alone: bool = False
    """Set when its bundle fails, so that the fault stays with the work that has it."""
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def key(self) -> str:
        return self.work.key

    @property
    def has_ended(self) -> bool:
        return self.ended.is_set()

    def report(self, progress: Progress) -> None:
        """Most reports bring no previews, so the earlier ones are kept."""
        if not self.has_ended:
            self.progress = replace(progress, live={**self.progress.live, **progress.live})
