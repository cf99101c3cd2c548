"""The two kinds of work that the queue takes: a call of a function, and some runs to train."""

import hashlib
import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

from sdhc.config import RunConfig, by_data
from sdhc.data import DATASETS
from sdhc.execution import store
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Need, Outcomes, Task
from sdhc.progress import OnProgress, Progress
from sdhc.training.job import Job

PREVIEW_SECONDS = 0.05
MAX_BUNDLE_RUNS = 30
"""All the runs of a bundle finish together, so a larger one keeps its first owner waiting."""

Preview = Callable[[Job], Any]
"""Makes a picture of a run in training."""


class Priority(IntEnum):
    """Lower goes first."""

    LONG_RUNNING = 0
    """Never given the last worker, so it holds nobody up by going first."""
    INTERACTIVE = 1
    """Takes a second or two."""
    WHEN_IDLE = 2
    """Only when nothing else waits."""

    @classmethod
    def of(cls, quick: bool) -> Priority:
        return cls.INTERACTIVE if quick else cls.LONG_RUNNING


@dataclass(frozen=True)
class Call:
    """`function(on_progress, *arguments)`, for any importable function. Equal keys must mean equal results."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    priority: Priority = Priority.LONG_RUNNING


@dataclass(frozen=True)
class Training:
    """Some runs, which go into the store. Its result is only what the store lacks, such as the failures."""

    configs: tuple[RunConfig, ...]
    device: str = "auto"
    priority: Priority = Priority.LONG_RUNNING
    need: Need = Need.RUN
    preview: Preview | None = None

    @cached_property
    def key(self) -> str:
        config_keys = [config.key for config in self.configs]
        return hashlib.sha256(repr((config_keys, self.need)).encode()).hexdigest()

    @property
    def tasks(self) -> list[Task]:
        return [Task(config, self.need) for config in self.configs]

    def outcomes(self, result: Outcomes | None = None) -> Outcomes:
        """What the store has of these runs, and with the result of a finished ticket, the rest."""
        return store.find(self.tasks) | (result or {})


Work = Call | Training


def is_interactive(config: RunConfig) -> bool:
    """Whether it trains in about a second, and so needs no button."""
    spec = DATASETS[config.data.name]
    same_weights = {"strength": 1.0, "mode_weight": 1.0}
    has_quick_recipe = config.recipe.model_copy(update=same_weights) == spec.quick.model_copy(update=same_weights)
    return spec.kind == "points" and has_quick_recipe


def split_by_data(configs: Sequence[RunConfig]) -> list[tuple[RunConfig, ...]]:
    """Groups of runs that read the same data. They go to different workers, and others' work can go between them."""
    groups: list[tuple[RunConfig, ...]] = []
    for same_data in by_data(configs):
        groups += itertools.batched(same_data, MAX_BUNDLE_RUNS, strict=False)
    return groups


def can_bundle(works: Sequence[Work]) -> bool:
    """Whether one worker can do all of these at once, as it can a few quick trainings."""
    trainings = [work for work in works if isinstance(work, Training) and work.priority is Priority.INTERACTIVE]
    if len(trainings) < len(works):
        return False
    devices = {training.device for training in trainings}
    run_count = sum(len(training.configs) for training in trainings)
    return len(devices) == 1 and run_count <= MAX_BUNDLE_RUNS


def run_bundle(bundle: Sequence[Work], on_progress: OnProgress) -> list[Any]:
    """The result of each item of a bundle, which is one call or some trainings. This runs in a worker."""
    first = bundle[0]
    if isinstance(first, Call):
        return [first.function(_with_previews(on_progress, {}), *first.arguments)]
    return _train([work for work in bundle if isinstance(work, Training)], on_progress)


def _train(trainings: Sequence[Training], on_progress: OnProgress) -> list[Outcomes]:
    previews: dict[str, Preview] = {}
    for training in trainings:
        if training.preview:
            previews |= {config.key: training.preview for config in training.configs}
    interval = PREVIEW_SECONDS * len(trainings) ** 2  # Pictures cost time, so a crowded bundle makes few.
    tasks = [task for training in trainings for task in training.tasks]
    resources = Resources(workers=1, device=trainings[0].device, stack=MAX_BUNDLE_RUNS)
    outcomes = execute(tasks, resources, _with_previews(on_progress, previews, interval))
    return [_unstored(training, outcomes) for training in trainings]


def _unstored(training: Training, outcomes: Outcomes) -> Outcomes:
    """Failures are never stored, and nor is a run when the disk is full."""
    stored = training.outcomes()
    return {config.key: outcomes[config.key] for config in training.configs if config.key not in stored}


def _with_previews(on_progress: OnProgress, previews: Mapping[str, Preview], interval: float = 0.0) -> OnProgress:
    """Pass on progress with pictures in place of the models in training, which are too large to send."""
    next_pictures_at = 0.0

    def report(progress: Progress) -> None:
        nonlocal next_pictures_at
        pictures = {}
        if time.monotonic() > next_pictures_at:
            pictures = {key: previews[key](job) for key, job in progress.live.items() if key in previews}
        on_progress(replace(progress, live=pictures))
        if pictures:
            next_pictures_at = time.monotonic() + interval

    return report
