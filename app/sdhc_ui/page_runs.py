"""The runs behind the app's pages, and what the pages work out from them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from sdhc.config import MAX_MODES, RunConfig
from sdhc.data import DATASETS
from sdhc.data.correlation import Correlation, shifted
from sdhc.data.dataset import Dataset, DataSpec, Rows, Split
from sdhc.discovery import DISCOVERIES
from sdhc.discovery.kmeans import count_curves
from sdhc.discovery.projection import principal
from sdhc.evaluation.embedding import tsne
from sdhc.methods import METHODS
from sdhc.progress import OnProgress, Progress
from sdhc.randomness import numpy_stream
from sdhc.runs.discovery_inputs import averaged_inputs
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc.studies.sweeping import request as request_of

SHOWN_ROWS = 500
SWEEP_SEEDS = 3
LESSON_SEEDS = (0, 1, 2, 3, 4)
MODES_METHOD = "sd-hc"


def with_limit(request: Request) -> list[RunConfig]:
    """A comparison's runs, and the runs that measure its limit where there is no formula for it."""
    measured = request.spec.correlation is not None and request.spec.kind != "points"
    return request.replace(methods=(*request.chosen_methods, *["limit"] * measured)).configs()


def at_equal_weight(request: Request) -> Request:
    """The Lesson gives A-CMI's constraint SD-HC's weight, so that it is enforced as hard."""
    return request.replace(options={"strength": request.replace(methods=["sd-hc"]).configs()[0].recipe.strength})


def limit(runs: Iterable[Run]) -> float | None:
    """The best accuracy without the shortcut, exact or measured."""
    known = [run.scores.get("limit", run.scores.get("test2")) for run in runs if _knows_limit(run)]
    return float(np.mean(np.array(known, float))) if known else None


def _knows_limit(run: Run) -> bool:
    return "limit" in run.scores or run.config.method == "limit"


def most_cor_h(correlation: Correlation) -> float:
    return math.floor(correlation.most * 100) / 100


@dataclass(frozen=True)
class VariedSetting:
    """A setting that a page varies."""

    label: str
    values: Callable[[DataSpec], Sequence[Any]]
    """None of them where the data set lacks the setting."""


def _noise_levels(spec: DataSpec) -> list[float]:
    return [
        sigma for sigma in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8) if spec.sigma is not None and sigma <= spec.max_sigma
    ]


def _correlations(spec: DataSpec) -> list[float]:
    return np.linspace(0, most_cor_h(spec.correlation), 7).round(2).tolist() if spec.correlation else []


def _label_shares(spec: DataSpec) -> list[float]:
    return [0.0, 0.005, 0.02, 0.1, 0.5] if any(attribute.modes for attribute in spec.attributes) else []


AXES = {
    "cor_h": VariedSetting("Hidden correlation (cor_h)", _correlations),
    "sigma": VariedSetting("Noise (σ)", _noise_levels),
    "mode_weight": VariedSetting("Mode-loss weight (w_m)", lambda _: (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)),
    "modes": VariedSetting("Modes in each class", lambda _: (*range(1, MAX_MODES + 1), "auto")),
    "discovery": VariedSetting("Discovery", lambda _: list(DISCOVERIES)),
    "mode_labels": VariedSetting("Share of rows with a true mode label (τ)", _label_shares),
}
ROBUSTNESS_AXES = ("cor_h", "sigma", "mode_weight")
MODES_AXES = ("modes", "discovery", "mode_labels")


@dataclass(frozen=True)
class Sweep:
    request: Request
    """The settings that stay fixed."""
    name: str
    values: Sequence[Any]
    points: list[tuple[Any, RunConfig]]

    @classmethod
    def along(cls, request: Request, name: str, values: Sequence[Any] | None = None) -> Sweep:
        values = AXES[name].values(request.spec) if values is None else values
        replaced = {name, "table"} if name == "cor_h" else {name}
        fixed = {key: value for key, value in request.changed().items() if key not in replaced}
        fixed["options"] = {key: value for key, value in request.options.items() if key != name}
        points = [(value, config) for value in values for config in request_of(**fixed, **{name: value}).configs()]
        return cls(Request(**fixed), name, values, points)

    @property
    def configs(self) -> list[RunConfig]:
        return list({config.key: config for _, config in self.points}.values())

    def table(self, runs: Iterable[Run]) -> pd.DataFrame:
        """One row for each point that has its run."""
        found = {run.config.key: run for run in runs}
        placed = ((value, found.get(config.key)) for value, config in self.points)
        return pd.DataFrame([run.record() | {self.name: value} for value, run in placed if run])

    def command(self) -> str:
        varied = f"--vary {self.name}={','.join(map(str, self.values))}"
        return f"{self.request.command().replace('compare', 'sweep', 1)} {varied}"

    def python(self) -> str:
        return self.request.python().replace("compare(", f"sweep({ {self.name: list(self.values)} }, ", 1)


def drawn(request: Request, runs: Iterable[Run]) -> list[Run]:
    """The runs of the first seed and fold: a picture shows one model."""
    return [run for run in runs if run.config.seed == request.seeds[0] and not run.config.data.fold]


def chosen_count(runs: Iterable[Run]) -> int | None:
    """The count that discovery chose most often, over seeds and target values, from the training rows alone."""
    counts = Counter(count for run in runs if run.config.modes == "auto" for count in run.details["counts"])
    return counts.most_common(1)[0][0] if counts else None


def shift_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Each run's accuracy from the training correlation (0) to its reverse (1), by reweighting its cells."""
    records = []
    for run in runs:
        table = run.config.data.table
        cells = np.array(run.details["cells"], float)
        assert table is not None
        for shift in np.linspace(0, 1, 11).round(1):
            accuracy = (shifted(table, shift) * cells).sum() / len(table)
            records.append({"method": run.config.method, "seed": run.config.seed, "shift": shift, "accuracy": accuracy})
    return pd.DataFrame(records)


def shown_rows(data: Dataset, part: str = "train", count: int = SHOWN_ROWS) -> tuple[Split, np.ndarray]:
    """A fixed sample of the training rows or of one test's: the split, and row numbers in it."""
    split = data.train if part == "train" else data.test
    weights = np.ones(len(split.rows)) if part == "train" else data.tests[part].numpy()
    waits = numpy_stream(0, "shown rows").exponential(size=len(weights)) / np.maximum(weights, 1e-300)
    return split, np.argsort(waits)[: min(count, np.count_nonzero(weights))]


def as_seen(config: RunConfig, rows: Rows) -> Rows:
    """Rows as a run reads them: the limit's have the nuisance taken out."""
    return rows.under(0) if config.method in METHODS and METHODS[config.method].blind else rows


def _shown(run: Run) -> Rows:
    split, index = shown_rows(dataset(run.config.data, run.config.seed))
    return as_seen(run.config, split.rows.take(torch.as_tensor(index)))


def representation_map(on_progress: OnProgress, run: Run) -> np.ndarray:
    """t-SNE of a run's representation of the shown training rows."""
    on_progress(Progress(0.2, "t-SNE"))
    return tsne(run.model.encode(_shown(run)).numpy())


def _clustered(run: Run, rows: Rows) -> np.ndarray:
    if DATASETS[run.config.data.name].raw_features:
        return averaged_inputs(rows, reads=8, seed=0)
    return run.model.encode(rows).numpy()


def input_map(on_progress: OnProgress, run: Run) -> np.ndarray:
    """t-SNE of the shown training rows' inputs, or of the run's representation where those say little.

    A constructed nuisance is taken out first, or it would be all that the map shows.
    """
    on_progress(Progress(0.2, "t-SNE"))
    rows = _shown(run).under(0) if run.config.data.table else _shown(run)
    return tsne(principal(_clustered(run, rows), 30, numpy_stream(0, "map")))


def elbow_and_bic(on_progress: OnProgress, run: Run) -> list[dict[str, float]]:
    on_progress(Progress(0.2, "Fitting each count"))
    split, index = shown_rows(dataset(run.config.data, run.config.seed), count=3000)
    rows = split.rows.take(torch.as_tensor(index))
    return count_curves(_clustered(run, rows), rows.labels[:, 0].numpy(), numpy_stream(0, "count curves"))
