"""Which runs train together. A batch is what one worker holds at once, and so the most that its death can lose."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence

from sdhc.config import RunConfig
from sdhc.execution.tasks import Task
from sdhc.runs.discovery_inputs import pretraining_of
from sdhc.runs.run import dataset

MAX_INPUT_VALUES = 2**23
"""A batch takes data sets until their training inputs hold this many values, which bounds its memory."""
GPU_DATA_FACTOR = 32
GPU_RUNS_FACTOR = 8


def make_batches(
    tasks: Iterable[Task], finished: Collection[str], max_runs: int | None, on_gpu: bool
) -> list[list[Task]]:
    """The tasks whose keys are not among the `finished`, in batches.

    Finished tasks are dropped after the cut, so that a resumed study stacks, and so rounds, as an unbroken one does.
    """
    same_source: dict[Hashable, list[Task]] = defaultdict(list)
    for task in tasks:
        data = task.config.data
        same_source[data.name, data.fingerprint, task.config.schedule, task.is_portable].append(task)
    batches = []
    for group in same_source.values():
        if any(task.config.key not in finished for task in group):
            for batch in _cut(group, max_runs or _default_runs(group[0].config, on_gpu), on_gpu):
                batches.append([task for task in batch if task.config.key not in finished])
    return [batch for batch in batches if batch]


def _cut(tasks: Sequence[Task], max_runs: int, on_gpu: bool) -> Iterator[list[Task]]:
    """Runs that read the same rows stay together, so that they can share pre-training and discovery."""
    same_rows: dict[Hashable, list[Task]] = defaultdict(list)
    for task in tasks:
        same_rows[task.config.data_key].append(task)
    first = tasks[0]
    input_values = (first.data or dataset(first.config.data, first.config.seed)).train.rows.values
    max_data_sets = math.ceil(MAX_INPUT_VALUES * (GPU_DATA_FACTOR if on_gpu else 1) / input_values)
    for groups in itertools.batched(same_rows.values(), max_data_sets):
        together = [task for group in groups for task in group]
        if len(together) > max_runs:
            together = [task for group in groups for task in sorted(group, key=_shared_work)]
        yield from _even_parts(together, max_runs)


def _shared_work(task: Task) -> tuple[str, str]:
    return pretraining_of(task.config) or "", task.config.discovery or ""


def _even_parts(tasks: list[Task], max_size: int) -> Iterator[list[Task]]:
    count = math.ceil(len(tasks) / max_size)
    for part in range(count):
        yield tasks[part * len(tasks) // count : (part + 1) * len(tasks) // count]


def _default_runs(config: RunConfig, on_gpu: bool) -> int:
    """Enough runs to gain from stacking, and few enough to finish within a minute or so."""
    if not config.data.fingerprint:  # Generated data is small.
        runs = 32
    elif config.schedule == "quick":
        runs = 16
    else:
        runs = 2
    return runs * GPU_RUNS_FACTOR if on_gpu else runs
