"""What takes a worker to compute from a finished run: t-SNE maps, and the curves that suggest a count of modes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sdhc.data import DATASETS
from sdhc.data.dataset import Rows
from sdhc.discovery.kmeans import count_curves
from sdhc.discovery.projection import principal
from sdhc.evaluation.embedding import tsne
from sdhc.progress import OnProgress, Progress
from sdhc.randomness import numpy_stream
from sdhc.runs.discovery_inputs import averaged_inputs
from sdhc.runs.run import Run, dataset
from sdhc_ui.background.work_items import Call, Priority
from sdhc_ui.page_data.samples import as_seen, sample_rows

MAP_COMPONENTS = 30
COUNT_CURVE_ROWS = 3000


def as_work(function: Callable[[OnProgress, Run], Any], run: Run, priority: Priority | None = None) -> Call:
    """One of the functions below, for the queue. By default it waits for an idle worker, unless its data is slow."""
    if priority is None:
        has_small_rows = DATASETS[run.config.data.name].kind in ("points", "digits", "table")
        priority = Priority.WHEN_IDLE if has_small_rows else Priority.LONG_RUNNING
    without_cached_model = replace(run)
    return Call(f"{function.__name__} {run.config.key}", function, (without_cached_model,), priority)


def representation_map(on_progress: OnProgress, run: Run) -> np.ndarray:
    """t-SNE of a run's representation of the sampled training rows."""
    on_progress(Progress(0.2, "t-SNE"))
    return tsne(run.model.encode(_sampled_rows(run)).numpy())


def input_map(on_progress: OnProgress, run: Run) -> np.ndarray:
    """t-SNE of the sampled training rows' inputs, or of the run's representation where those say little.

    A constructed nuisance is taken out first, or it would be all that the map shows.
    """
    on_progress(Progress(0.2, "t-SNE"))
    rows = _sampled_rows(run)
    if run.config.data.table:
        rows = rows.under(0)
    components = principal(_discovery_features(run, rows), MAP_COMPONENTS, numpy_stream(0, "map"))
    return tsne(components)


def elbow_and_bic(on_progress: OnProgress, run: Run) -> list[dict[str, float]]:
    on_progress(Progress(0.2, "Fitting each count"))
    rows = sample_rows(dataset(run.config.data, run.config.seed), count=COUNT_CURVE_ROWS).rows
    return count_curves(_discovery_features(run, rows), rows.target.numpy(), numpy_stream(0, "count curves"))


def _sampled_rows(run: Run) -> Rows:
    sample = sample_rows(dataset(run.config.data, run.config.seed))
    return as_seen(run.config, sample.rows)


def _discovery_features(run: Run, rows: Rows) -> np.ndarray:
    if DATASETS[run.config.data.name].raw_features:
        return averaged_inputs(rows, reads=8, seed=0)
    return run.model.encode(rows).numpy()
