"""From many configs to their records: look up the finished ones, and share out the rest in batches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pydantic import Field

from sdhc import registry
from sdhc.config import Frozen, RunConfig
from sdhc.errors import InputError
from sdhc.runs.fitting import OnProgress, Progress
from sdhc.runs.labelling import pretraining_of
from sdhc.studies import ledger, workers
from sdhc.studies.workers import Batch, Records, Task
from sdhc.training import devices


class Resources(Frozen):
    """Where a study's runs are trained. None of this is part of what they are."""

    workers: int | None = Field(None, ge=1, le=1024)
    """Local processes; by default one a core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, to use in their place."""
    device: str = "auto"
    cache: bool = True
    """Whether to reuse and keep finished runs' scores, which is what lets a study resume."""
    stack: int | None = Field(None, ge=1, le=4096)
    """The most runs that a worker trains at once, and so the most that its death can lose."""


def gather(tasks: Iterable[Task], resources: Resources, on_progress: OnProgress | None = None) -> Records:
    """Each distinct config's record, by its key."""
    if resources.workers and resources.scheduler:
        raise InputError("A scheduler brings its own workers. Give workers or a scheduler, not both.")
    wanted: dict[str, Task] = {}
    for config, measures in tasks:
        key = config.key
        wanted[key] = config, (measures | wanted[key][1] if key in wanted else measures)
    storable = {key for key, (config, _) in wanted.items() if resources.cache and _tracked(config)}
    stored = ledger.read(storable) if storable else {}
    records = {key: one for key, one in stored.items() if "failure" in one or wanted[key][1] <= one.keys()}
    # Batches are cut before finished runs are dropped, so a resumed study stacks, and rounds, as an unbroken one.
    cut = ([task for task in batch if task[0].key not in records] for batch in _cut(wanted.values(), resources))
    earlier = len(records)

    def report() -> None:
        if on_progress is not None:
            share = (len(records) - earlier) / max(len(wanted) - earlier, 1)
            on_progress(Progress(share, f"{len(records):,} of {len(wanted):,} runs"))

    report()
    for finished in _train(list(filter(None, cut)), resources):
        if kept := {key: stored.get(key, {}) | one for key, one in finished.items() if key in storable}:
            ledger.write(kept)
        records |= finished
        report()
    return records


def _tracked(config: RunConfig) -> bool:
    return registry.UNTRACKED not in config.plugins


def _train(stacks: Sequence[Sequence[Task]], resources: Resources) -> Iterator[Records]:
    plugins = {str(path): source for path, source in registry.sources().items()}
    portable: list[Batch] = []
    local: list[Batch] = []
    for tasks in stacks:
        # A row that was added outside any plug-in file exists in this process alone.
        (portable if _tracked(tasks[0][0]) else local).append(Batch(tasks, resources.device, plugins))
    if resources.scheduler is not None and portable:
        return chain(workers.on_cluster(portable, resources.scheduler), map(workers.train, local))
    return chain(workers.locally(portable, resources.workers), map(workers.train, local))


def _cut(tasks: Iterable[Task], resources: Resources) -> Iterator[list[Task]]:
    """Runs on one data set and seed stay together, so that they share pre-training and discovery."""
    wide = resources.device == "cuda" or (not resources.scheduler and devices.resolve(resources.device).type != "cpu")
    groups: dict[tuple[object, ...], list[Task]] = defaultdict(list)
    for task in tasks:
        config = task[0]
        shared = config.data_key if config.data.fingerprint and not wide else ()
        groups[config.data.name, config.schedule, _tracked(config), *shared].append(task)
    for group in groups.values():
        group.sort(key=lambda task: _place(task[0]))
        count = -(-len(group) // (resources.stack or _stack(group[0][0]) * (8 if wide else 1)))
        yield from (group[at * len(group) // count : (at + 1) * len(group) // count] for at in range(count))


def _place(config: RunConfig) -> tuple[object, ...]:
    return config.data_key, pretraining_of(config) or "", config.discovery or ""


def _stack(config: RunConfig) -> int:
    """Enough runs to gain from stacking, and few enough to finish within a minute or so on the quick schedule."""
    if not config.data.fingerprint:
        return 32
    return 16 if config.schedule == "quick" else 2
