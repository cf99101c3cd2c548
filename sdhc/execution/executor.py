"""`execute`: answer each task from the store, and train the others in batches on a back end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from pydantic import Field

from sdhc.config import Frozen
from sdhc.errors import InputError
from sdhc.execution import backends, store
from sdhc.execution.backends import Batch
from sdhc.execution.batching import make_batches
from sdhc.execution.tasks import Outcomes, Task
from sdhc.progress import OnProgress, Progress, as_step, ignore_progress
from sdhc.registry import load_plugins
from sdhc.training import devices


class Resources(Frozen):
    """Where runs are trained. None of this is part of what they are."""

    workers: int | None = Field(default=None, ge=1, le=1024)
    """Local processes; by default one a core, or one for a GPU. One worker is this process."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use in their place."""
    device: str = "auto"
    cache: bool = True
    """Whether to reuse stored runs and keep new ones, which is what lets a study resume."""
    stack: int | None = Field(default=None, ge=1, le=4096)
    """The most runs in a batch."""

    @property
    def on_gpu(self) -> bool:
        if self.scheduler:  # This machine's devices say nothing of the cluster's.
            return self.device == "cuda"
        return devices.resolve(self.device).type != "cpu"

    @property
    def local_workers(self) -> int:
        return self.workers or (1 if self.on_gpu else backends.local_worker_count())


def execute(tasks: Iterable[Task], resources: Resources, on_progress: OnProgress | None = None) -> Outcomes:
    """The outcome of each distinct config. Each batch is stored as it finishes, so a cancel or a kill keeps those."""
    if resources.workers and resources.scheduler:
        raise InputError("A scheduler brings its own workers. Give workers or a scheduler, not both.")
    load_plugins()
    distinct = _distinct(tasks)
    outcomes = store.find(distinct.values()) if resources.cache else {}
    batches = make_batches(distinct.values(), outcomes, resources.stack, resources.on_gpu)
    stored_count = len(outcomes)

    def progress_after(more_runs: int) -> Progress:
        done = len(outcomes) + more_runs
        return Progress((done - stored_count) / (len(distinct) - stored_count), f"{done:,} of {len(distinct):,} runs")

    def on_progress_in(batch: Batch) -> OnProgress:
        before = progress_after(0)
        activity = before.activity if len(batches) > 1 else None
        return as_step(on_progress, before.share, progress_after(len(batch)).share, activity)

    report = on_progress if on_progress and len(batches) > 1 else ignore_progress
    if batches:
        report(progress_after(0))
    for finished in _train(batches, resources, on_progress_in):
        if resources.cache:
            store.remember([distinct[key] for key in finished], finished)
        outcomes |= finished
        report(progress_after(0))
    return outcomes


def _distinct(tasks: Iterable[Task]) -> dict[str, Task]:
    """One task for each config, with all that was asked of it."""
    by_key: dict[str, Task] = {}
    for task in tasks:
        key = task.config.key
        earlier = by_key.get(key, task)
        by_key[key] = replace(task, need=max(task.need, earlier.need), measures=task.measures | earlier.measures)
    return by_key


def _train(
    batches: Sequence[Batch], resources: Resources, on_progress_in: Callable[[Batch], OnProgress]
) -> Iterator[Outcomes]:
    """Choose a back end for each batch."""
    portable = [batch for batch in batches if batch[0].is_portable]
    left_here = [batch for batch in batches if not batch[0].is_portable]
    workers = min(resources.local_workers, len(portable))
    if resources.scheduler and portable:
        yield from backends.on_cluster(portable, resources.device, resources.scheduler)
    elif workers > 1:
        yield from backends.in_local_workers(portable, resources.device, workers)
    else:
        left_here = list(batches)
    for batch in left_here:
        yield backends.in_this_process(batch, resources.device, on_progress_in(batch))
