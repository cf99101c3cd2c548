"""`sweep`: every combination of some settings, as one tidy table."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from sdhc.config import RunConfig
from sdhc.errors import InputError
from sdhc.evaluation.disentanglement import NEEDS_RENDERABLE_DATA
from sdhc.execution.executor import Resources
from sdhc.progress import OnProgress
from sdhc.runs.request import Request
from sdhc.studies.scoring import disentanglement_scores, score_runs

MAX_RUNS = 100_000
ALWAYS_VARIED = ("methods", "seeds", "folds")


def request(**settings: Any) -> Request:
    """A request from flat settings: any that is not its own field is a recipe's or a data set's option."""
    without_options, options = Request.take_settings(settings)
    return without_options.replace(options=without_options.options | options)


def sweep(
    grid: Mapping[str, Iterable[Any]],
    *,
    disentanglement: bool = False,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train each method and seed at each point of a grid. Started again after a kill, it trains only what is missing.

    Args:
        grid: Values for any fields of `Request` or of the recipe, such as {"sigma": [0.1, 0.3], "mode_weight": [0, 1]}.
        disentanglement: Whether to add the columns `mi` and `dci_i`.
        on_progress: Called as batches of runs finish.
        settings: What stays fixed, as for `compare`, and any field of `Resources`, such as `workers` or `scheduler`.

    Returns:
        One row a run. A run that diverged has no scores, and says so under `failure`.
    """
    resources, fixed = Resources.take_settings(settings)
    rows = [(point, config) for point, configs in _expand(grid, fixed) for config in configs]
    if disentanglement and any(config.data.table is None for _, config in rows):
        raise InputError(NEEDS_RENDERABLE_DATA)
    measures = [disentanglement_scores] if disentanglement else []
    records = score_runs(((config, measures) for _, config in rows), resources, on_progress)
    frame = pd.DataFrame(_naming_columns(config, point) | records[config.key] for point, config in rows)
    if "failure" in frame:
        frame["failure"] = frame.pop("failure")  # Moves it to the end.
    return frame


def _naming_columns(config: RunConfig, point: dict[str, Any]) -> dict[str, Any]:
    """The grid's settings come first. They keep the grid's values even for a method that ignores them."""
    others = {name: value for name, value in config.columns().items() if name not in point}
    return {"data": config.data.name, **point, **others}


def _expand(grid: Mapping[str, Iterable[Any]], fixed: dict[str, Any]) -> list[tuple[dict[str, Any], list[RunConfig]]]:
    axes = {name: _values(name, values, fixed) for name, values in grid.items()}
    size = math.prod(map(len, axes.values()))
    expanded = []
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        configs = request(**fixed, **point).configs()
        if size * len(configs) > MAX_RUNS:
            raise InputError(f"A sweep holds at most {MAX_RUNS:,} runs, not {size * len(configs):,}. Split the grid.")
        expanded.append((point, configs))
    return expanded


def _values(name: str, values: Iterable[Any], fixed: dict[str, Any]) -> list[Any]:
    if name in ALWAYS_VARIED or f"{name}s" in ALWAYS_VARIED:
        raise InputError(f"A sweep always covers all its methods, seeds and folds. Give {name} outside the grid.")
    if name in fixed or name in fixed.get("options", {}):
        raise InputError(f"{name} is both fixed and varied. Give it once.")
    listed = isinstance(values, Iterable) and not isinstance(values, str)
    distinct = list(dict.fromkeys(itertools.islice(values, MAX_RUNS + 1))) if listed else []
    if not distinct:
        raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
    return distinct
