"""What the executor is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

from sdhc.config import RunConfig
from sdhc.data.dataset import Dataset
from sdhc.registry import UNTRACKED
from sdhc.runs.mode_labels import ModeLabels
from sdhc.runs.run import Failure, Run

Outcomes = dict[str, Run | Failure]
"""By the key of each one's config."""
Measure = Callable[[Run, Dataset], dict[str, Any]]
"""A module-level function that takes JSON values from a trained model. The run's `extras` hold them by its name."""


class Need(IntEnum):
    """How much of a run its caller needs, which decides what is kept and which stored run may answer."""

    SCORES = auto()
    """Scores and measures alone, which keep a large study small. They never come from shipped runs."""
    RUN = auto()
    """The whole run, though a shipped one without its weights will do."""
    WEIGHTS = auto()


@dataclass(frozen=True)
class Task:
    config: RunConfig
    need: Need = Need.RUN
    measures: frozenset[Measure] = frozenset()
    """To take, where only scores are needed, before the model is dropped."""
    data: Dataset | None = None
    """Rows that are in memory, in place of those that the config would build."""
    modes: ModeLabels | None = None
    """Modes that the caller has found already."""

    @property
    def is_portable(self) -> bool:
        """Whether its config alone defines it, so that it may be cached or sent to another process.

        A method that a notebook added, for one, exists in this process only.
        """
        return self.data is None and self.modes is None and UNTRACKED not in self.config.plugins
