"""Where a batch of runs trains: in this process, in local workers, or on a Dask cluster that shares no disk."""

import hashlib
import itertools
import pickle
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path

import joblib
import psutil

from sdhc import registry
from sdhc.config import RECIPE_VERSION, RunConfig
from sdhc.data.dataset import Dataset
from sdhc.errors import InputError, import_extra
from sdhc.execution.tasks import Need, Outcomes, Task
from sdhc.paths import cache_folder, write_atomically
from sdhc.progress import OnProgress
from sdhc.runs.fitting import RunInput, fit
from sdhc.runs.request import plugins_behind
from sdhc.runs.run import Failure, Run, dataset
from sdhc.training import devices

WORKER_BYTES = 2**30
CLUSTER_TIMEOUT = 20
"""Seconds to wait for a scheduler, and then for its first worker."""
HOW_TO_RESUME = "Finished runs are kept, so run the same command again to go on"

Batch = Sequence[Task]
DataSets = Mapping[tuple[str, int], Dataset]
"""By `RunConfig.data_key`."""


def in_this_process(
    batch: Batch, device: str, on_progress: OnProgress | None = None, data_sets: DataSets | None = None
) -> Outcomes:
    """Train one batch. The other back ends call this in their workers."""
    data_sets = data_sets or _build_data_sets(batch)
    inputs = [RunInput(task.config, task.data or data_sets[task.config.data_key], task.modes) for task in batch]
    outcomes = fit(inputs, devices.resolve(device), on_progress)
    return {
        task.config.key: _as_needed(task, outcome, given.data)
        for task, given, outcome in zip(batch, inputs, outcomes, strict=True)
    }


def local_worker_count() -> int:
    """One a core, as far as memory allows."""
    return max(min(joblib.cpu_count(), psutil.virtual_memory().available // WORKER_BYTES), 1)


def in_local_workers(batches: Sequence[Batch], device: str, workers: int) -> Iterator[Outcomes]:
    """Each batch's outcomes, as it finishes."""
    parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    plugins = _plugin_sources()
    try:
        yield from parallel(joblib.delayed(in_a_worker)(batch, device, plugins) for batch in batches)
    except BrokenExecutor as error:
        raise InputError(
            f"A worker died, most often for lack of memory. {HOW_TO_RESUME}, with fewer workers."
        ) from error


def on_cluster(batches: Sequence[Batch], device: str, address: str) -> Iterator[Outcomes]:
    """Each batch's outcomes, as it finishes. The scheduler gives a dead worker's batches to the others."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CLUSTER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address it prints."
        ) from error
    plugins = _plugin_sources()

    def submit(batch: Batch) -> object:
        # Scattered data would die with its worker, so data that comes from files travels inside the task.
        from_files = any(task.config.data.fingerprint for task in batch)
        pickled_data = import_extra("cloudpickle", "cluster").dumps(_build_data_sets(batch)) if from_files else None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(partial(in_a_worker, batch, device, plugins, pickled_data), pure=False)

    with client:
        try:
            client.wait_for_workers(1, timeout=CLUSTER_TIMEOUT)
        except TimeoutError as error:
            raise InputError(f"The scheduler has no workers. Start some with `dask worker {address}`.") from error
        waiting = iter(batches)
        running = distributed.as_completed(loop=client.loop)
        try:
            while True:
                threads = max(sum(client.nthreads().values()), 1)
                room = max(2 * threads - running.count(), 0)
                running.update([submit(batch) for batch in itertools.islice(waiting, room)])
                if running.is_empty():
                    return
                yield next(running).result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(f"The cluster failed ({type(error).__name__}); see its logs. {HOW_TO_RESUME}.") from error


def in_a_worker(batch: Batch, device: str, plugins: Mapping[str, bytes], pickled_data: bytes | None = None) -> Outcomes:
    """Train one batch in another process, which first needs the sender's plug-ins: each one's path and source."""
    for path, source in plugins.items():
        registry.load_source(_plugin_on_disk(Path(path), source))
    if not all(_has_same_code(task.config) for task in batch):
        raise InputError(
            "A worker has another version of sdhc, or a plug-in that replaces a built-in row, and would give other "
            "results. Install the same version everywhere, and restart the workers."
        )
    return in_this_process(batch, device, data_sets=pickle.loads(pickled_data) if pickled_data else None)


def _build_data_sets(batch: Batch) -> DataSets:
    configs = {task.config.data_key: task.config for task in batch if task.data is None}
    return {key: dataset(config.data, config.seed) for key, config in configs.items()}


def _as_needed(task: Task, outcome: Run | Failure, data: Dataset) -> Run | Failure:
    if isinstance(outcome, Failure) or task.need is not Need.SCORES:
        return outcome
    measured = {measure.__name__: measure(outcome, data) for measure in task.measures}
    return Run(outcome.config, {name: float(score) for name, score in outcome.scores.items()}, extras=measured)


def _plugin_sources() -> dict[str, bytes]:
    return {str(path): source for path, source in registry.sources().items()}


def _plugin_on_disk(path: Path, source: bytes) -> Path:
    if not path.is_file() or path.read_bytes() != source:
        path = cache_folder() / "plugins" / hashlib.sha256(source).hexdigest()[:16] / path.name
        write_atomically(path, source)
    return path


def _has_same_code(config: RunConfig) -> bool:
    plugins = plugins_behind(config.data.name, config.recipe.encoder, config.method, config.discovery)
    return (config.version, config.plugins) == (RECIPE_VERSION, plugins)
