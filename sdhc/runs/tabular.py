"""Train methods on rows of features that are in memory, with modes that the caller has found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from sdhc.config import DataConfig, Recipe, RunConfig
from sdhc.data.arrays import from_arrays
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.randomness import numpy_stream
from sdhc.runs.fitting import OnProgress, fit
from sdhc.runs.run import Run
from sdhc.training import devices

RECIPE = Recipe(
    encoder="table", steps=600, rate=0.01, critic_rate=0.005, critic_width=32, weight_decay=0.3, early_stopping=True
)
VALIDATION_SHARE = 0.15
VALIDATION_ROWS = 5000


def check_methods(names: Sequence[str]) -> None:
    for method in (METHODS[name] for name in names):
        if method.blind or method.discovery or method.modes in ("true", "own"):
            raise InputError(f"{method.label} cannot be trained on a table. Choose another method, such as sd-hc-plus.")


def hold_out(
    target: np.ndarray, cells: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of about `share` of the groups, spread evenly over the cells. No class is held out whole."""
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort((rng.random(len(first)), cells[first], target[first]))
    held = np.empty(len(first), bool)
    held[order] = np.diff(np.floor(np.arange(len(first) + 1) * share + rng.random())) > 0
    for value in np.setdiff1d(target, target[~held[group]]):
        held[group[np.argmax(target == value)]] = False
    return held[group]


def fit_rows(
    x: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    methods: Sequence[str],
    seed: int,
    steps: int | None = None,
    device: str = "auto",
    on_progress: OnProgress | None = None,
    validating: np.ndarray | None = None,
) -> list[Run]:
    """One run for each method, stopped early on some held-out groups.

    Args:
        x: Scaled features, NaN where missing. A gap is read as the column's centre.
        labels: Each row's target, nuisance and mode within its target value, shape (rows, 3).
        groups: Rows that share a number stay on one side of the validation split.
        methods: Names in the method table.
        seed: For the split, the weights and the batches.
        steps: In place of the recipe's.
        device: Where to train.
        on_progress: Called as steps pass.
        validating: The rows to validate on, if there are any, in place of drawn ones.
    """
    check_methods(methods)
    target, nuisance, modes = labels.T
    classes, values, most = labels.max(0) + 1
    share = min(VALIDATION_SHARE, VALIDATION_ROWS / len(x))
    held = hold_out(target, modes * values + nuisance, groups, share, numpy_stream(seed, "validation"))
    held = validating if validating is not None and validating.any() else held
    train = np.flatnonzero(~held)
    validation = np.flatnonzero(held if held.any() else ~held)
    names = [(role, list(map(str, range(count)))) for role, count in (("target", classes), ("nuisance", values))]
    data = from_arrays(np.nan_to_num(x), labels[:, :2], names, train, validation, validation)
    # A run without a discovery of its own takes the data's modes, of which each class has equally many places.
    numbered = torch.as_tensor(np.stack([target * most + modes, nuisance], 1), dtype=torch.long)
    data = replace(
        data,
        attributes=(replace(data.attributes[0], modes=tuple(map(str, range(classes * most)))), data.attributes[1]),
        train=replace(data.train, modes=numbered[torch.as_tensor(train)]),
        validation=replace(data.validation, modes=numbered[torch.as_tensor(validation)]),
    )
    recipe = RECIPE.replace(steps=RECIPE.steps if steps is None else steps)
    configs = [
        RunConfig(data=DataConfig(name="table"), method=name, seed=seed, schedule="quick", recipe=recipe)
        for name in methods
    ]
    runs = fit([(config, data) for config in configs], devices.resolve(device), on_progress)
    if failures := [run for run in runs if isinstance(run, str)]:
        raise InputError(failures[0])
    return [run for run in runs if isinstance(run, Run)]
