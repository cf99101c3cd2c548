"""The runs of Compare and the Lesson, and what those pages work out from them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sdhc.config import RunConfig
from sdhc.data.correlation import shifted
from sdhc.runs.request import Request
from sdhc.runs.run import Run

LESSON_SEEDS = (0, 1, 2, 3, 4)
LIMIT_METHOD = "limit"


def with_limit(request: Request) -> list[RunConfig]:
    """A comparison's runs, and the runs that measure its limit where there is no formula for it."""
    methods = list(request.chosen_methods)
    if request.spec.correlation is not None and request.spec.kind != "points":
        methods.append(LIMIT_METHOD)
    return request.replace(methods=methods).configs()


def at_equal_weight(request: Request) -> Request:
    """The Lesson gives A-CMI's constraint SD-HC's weight, so that it is enforced as hard."""
    sd_hc = request.replace(methods=["sd-hc"]).configs()[0]
    return request.replace(options={"strength": sd_hc.recipe.strength})


def limit(runs: Iterable[Run]) -> float | None:
    """The best accuracy without the shortcut, exact or measured."""
    limits = []
    for run in runs:
        if "limit" in run.scores:
            limits.append(run.scores["limit"])
        elif run.config.method == LIMIT_METHOD and "test2" in run.scores:
            limits.append(run.scores["test2"])
    return float(np.mean(limits)) if limits else None


def first_seed_runs(request: Request, runs: Iterable[Run]) -> list[Run]:
    """The runs of the first seed and fold: a picture shows one model."""
    return [run for run in runs if run.config.seed == request.seeds[0] and not run.config.data.fold]


def shift_table(runs: Iterable[Run]) -> pd.DataFrame:
    """Each run's accuracy from the training correlation (0) to its reverse (1), by reweighting its cells."""
    records = []
    for run in runs:
        table = run.config.data.table
        assert table is not None
        cell_accuracies = np.array(run.details["cells"], float)
        for shift in np.linspace(0, 1, 11).round(1):
            accuracy = (shifted(table, shift) * cell_accuracies).sum() / len(table)
            records.append({"method": run.config.method, "seed": run.config.seed, "shift": shift, "accuracy": accuracy})
    return pd.DataFrame(records)
