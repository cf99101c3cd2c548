"""Compare methods on held-out examples, reweighted as if the correlation had changed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from sdhc.data.correlation import shifted
from sdhc.data.dataset import TESTS
from sdhc.data.tables.examples import TEST, TRAIN, VALIDATION, Examples
from sdhc.data.tables.scaling import Scaling
from sdhc.data.tables.splitting import TEST_SHARE, hold_out
from sdhc.discovery.projection import compact
from sdhc.evaluation.accuracy import contingency
from sdhc.execution.tables import find_modes, scaled_features, train_on_table
from sdhc.progress import OnProgress
from sdhc.randomness import numpy_stream

COMPARED = ("base", "balanced", "a-cmi", "sd-hc", "sd-hc-plus")
MIN_TEST_EXAMPLES = 20
PRIOR_COUNT = 2
"""Added to each cell, so that one stray example cannot stand for a cell that is all but empty."""
COLUMNS = ["method", *TESTS, *(f"{test}_margin" for test in TESTS), "gain", "gain_margin", "examples"]


class Estimate(NamedTuple):
    mean: float
    margin: float
    """Half the width of a 95% interval."""


def compare_under_shift(
    examples: Examples, modes: np.ndarray, methods: Sequence[str], seed: int, device: str, on_progress: OnProgress
) -> pd.DataFrame:
    """Each method's accuracy on tests 1-3, and its gain on test 3 over the first method, with 95% margins.

    `modes` only weights the held-out examples. Training finds its own modes and scaling, without them.
    The table is empty if too few examples can be held out.
    """
    target = examples.target.codes
    nuisance = examples.nuisance.codes
    validating = examples.in_part(VALIDATION)
    held_out = examples.in_part(TEST)
    if not held_out.any():
        cells = modes * (nuisance.max() + 1) + nuisance
        held_out = hold_out(target, cells, examples.recordings, TEST_SHARE, numpy_stream(seed, "test")) & ~validating
    test_recordings = examples.recordings[held_out]
    if held_out.sum() < MIN_TEST_EXAMPLES or len(np.unique(test_recordings)) < 2:
        return pd.DataFrame(columns=COLUMNS)

    scaling = Scaling.fit(examples.x[~held_out & ~validating])
    training = scaled_features(examples.take(~held_out), scaling)
    training_modes = find_modes(training, numpy_stream(seed, "training modes")).within_class()
    runs = train_on_table(
        training,
        training_modes,
        methods,
        seed,
        validating=validating[~held_out],
        device=device,
        on_progress=on_progress,
    )

    inputs = torch.from_numpy(np.nan_to_num(scaling(examples.x[held_out])))
    correct_by_method = [(run.model.predict(inputs).numpy() == target[held_out]).astype(float) for run in runs]
    weights = shift_weights(compact(target * (modes.max() + 1) + modes), nuisance, held_out, examples.in_part(TRAIN))
    rows = []
    for method, correct in zip(methods, correct_by_method, strict=True):
        row: dict[str, object] = {"method": method, "examples": int(held_out.sum())}
        for test in TESTS:
            row[test], row[f"{test}_margin"] = _weighted_mean(correct, weights[test], test_recordings)
        gains = correct - correct_by_method[0]
        row["gain"], row["gain_margin"] = _weighted_mean(gains, weights["test3"], test_recordings)
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS)


def shift_weights(
    modes: np.ndarray, nuisance: np.ndarray, held_out: np.ndarray, training: np.ndarray
) -> dict[str, np.ndarray]:
    """For each test, the held-out examples' weights: under training's correlation, under none and under its reverse."""
    training_counts = contingency(modes, nuisance, training)
    mode_sizes = training_counts.sum(1, keepdims=True)
    test_counts = contingency(modes, nuisance, held_out) + PRIOR_COUNT
    weights = {}
    for test, shift in zip(TESTS, (0, 0.5, 1), strict=True):
        cell_weights = shifted(training_counts / mode_sizes, shift) * mode_sizes / test_counts
        weights[test] = cell_weights[modes[held_out], nuisance[held_out]]
    if training[held_out].all():  # They were drawn from the training examples, so they have their correlation.
        weights["test1"] = np.ones(held_out.sum())
    return {test: _summing_to_one(test_weights) for test, test_weights in weights.items()}


def _summing_to_one(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def _weighted_mean(values: np.ndarray, weights: np.ndarray, recordings: np.ndarray) -> Estimate:
    """The margin is cluster-robust: only whole recordings count as independent."""
    mean = values @ weights
    residuals = np.bincount(compact(recordings), weights * (values - mean))
    variance = residuals @ residuals * len(residuals) / (len(residuals) - 1)
    return Estimate(float(mean), float(1.96 * np.sqrt(variance)))
