"""Training batches of runs in this process, in local workers, or on a Dask cluster that shares no disk."""

import hashlib
import itertools
import pickle
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import psutil

from sdhc import registry
from sdhc.config import RECIPE_VERSION, RunConfig
from sdhc.data.dataset import Dataset
from sdhc.errors import InputError, import_extra
from sdhc.paths import cache_folder, write_atomically
from sdhc.runs.fitting import fit
from sdhc.runs.request import plugins_behind
from sdhc.runs.run import dataset
from sdhc.studies.measures import Record, record
from sdhc.training import devices

WORKER_BYTES = 2**30
PATIENCE = 20
"""Seconds to wait for a scheduler, and then for its first worker."""
RESUME = "Finished runs are kept, so run the same command again to go on"

Records = dict[str, Record]
Task = tuple[RunConfig, frozenset[str]]
"""A run, and the measures to take of it."""


@dataclass(frozen=True)
class Batch:
    """Runs that train together, with all that a worker needs for them."""

    tasks: Sequence[Task]
    device: str
    plugins: Mapping[str, bytes]
    """Each plug-in's path on the sender's disk, and its source."""
    data: bytes | None = None
    """Pickled data sets, where a worker could not read the files behind them."""

    def datasets(self) -> dict[tuple[str, int], Dataset]:
        if self.data is not None:
            return pickle.loads(self.data)
        configs = {config.data_key: config for config, _ in self.tasks}
        return {key: dataset(config.data, config.seed) for key, config in configs.items()}


def train(batch: Batch) -> Records:
    for name, source in batch.plugins.items():
        registry.load_source(_on_disk(Path(name), source))
    if not all(_same_code(config) for config, _ in batch.tasks):
        raise InputError(
            "A worker has another version of sdhc, or a plug-in that replaces a built-in row, and would give other "
            "results. Install the same version everywhere, and restart the workers."
        )
    sets = batch.datasets()
    work = [(config, sets[config.data_key]) for config, _ in batch.tasks]
    runs = fit(work, devices.resolve(batch.device))
    return {
        config.key: record(run, data, measures)
        for (config, measures), (_, data), run in zip(batch.tasks, work, runs, strict=True)
    }


def _same_code(config: RunConfig) -> bool:
    plugins = plugins_behind(config.data.name, config.recipe.encoder, config.method, config.discovery)
    return (config.version, config.plugins) == (RECIPE_VERSION, plugins)


def _on_disk(path: Path, source: bytes) -> Path:
    if not path.is_file() or path.read_bytes() != source:
        path = cache_folder() / "plugins" / hashlib.sha256(source).hexdigest()[:16] / path.name
        write_atomically(path, source)
    return path


def locally(batches: Sequence[Batch], workers: int | None) -> Iterator[Records]:
    """One worker is this process. By default there is one a core, as far as memory allows, and one for a GPU."""
    if workers is None:
        cores = min(joblib.cpu_count(), psutil.virtual_memory().available // WORKER_BYTES)
        workers = cores if all(devices.resolve(batch.device).type == "cpu" for batch in batches[:1]) else 1
    parallel = joblib.Parallel(max(min(workers, len(batches)), 1), return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(map(joblib.delayed(train), batches))
    except BrokenExecutor as error:
        raise InputError(f"A worker died, most often for lack of memory. {RESUME}, with fewer workers.") from error


def on_cluster(batches: Sequence[Batch], address: str) -> Iterator[Records]:
    """The scheduler gives a dead worker's batches to the others."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address it prints."
        ) from error

    def submit(batch: Batch) -> object:
        if any(config.data.fingerprint for config, _ in batch.tasks):
            batch = replace(batch, data=import_extra("cloudpickle", "cluster").dumps(batch.datasets()))
        # Scattered data would die with its worker, so the data travels inside the task.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(train, batch, pure=False)

    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            raise InputError(f"The scheduler has no workers. Start some with `dask worker {address}`.") from error
        waiting = iter(batches)
        running = distributed.as_completed(loop=client.loop)
        try:
            while True:
                room = 2 * max(sum(client.nthreads().values()), 1) - running.count()
                running.update([submit(batch) for batch in itertools.islice(waiting, max(room, 0))])
                if running.is_empty():
                    return
                yield next(running).result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(f"The cluster failed ({type(error).__name__}); see its logs. {RESUME}.") from error
