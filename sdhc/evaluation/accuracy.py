"""Accuracy on each test, in each cell, and under do(nuisance)."""

from typing import Any

import numpy as np

from sdhc.data.dataset import NUISANCE, TARGET, Dataset
from sdhc.networks.model import Model

CELL_PRIOR_COUNT = 3
"""In a balanced accuracy, a cell of n rows has weight n / (n + this), so that a handful of rows counts for less."""


def contingency(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None = None, min_size: int = 0
) -> np.ndarray:
    """Count each pair of labels, or sum its weights, in a table of at least `min_size` rows and columns."""
    height = max(int(rows.max()) + 1, min_size)
    width = max(int(columns.max()) + 1, min_size)
    return np.bincount(rows * width + columns, weights, minlength=height * width).reshape(height, width)


def accuracy_and_f1(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Weighted accuracy, and the macro F1 over the classes that occur or are predicted."""
    class_count = int(max(truth.max(), predicted.max())) + 1
    confusion = contingency(truth, predicted, weights, min_size=class_count)
    correct = confusion.diagonal()
    true_plus_predicted = confusion.sum(1) + confusion.sum(0)
    present = true_plus_predicted > 0
    f1 = 2 * correct[present] / true_plus_predicted[present]
    return float(correct.sum() / confusion.sum()), float(f1.mean())


def cell_accuracy(correct: np.ndarray, modes: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """The share of correct rows in each cell, shape (modes, nuisance values); NaN where a cell has no rows."""
    sizes = contingency(modes, nuisance)
    return contingency(modes, nuisance, correct) / np.where(sizes > 0, sizes, np.nan)


def balanced_accuracy(correct: np.ndarray, modes: np.ndarray, nuisance: np.ndarray) -> float:
    """The mean accuracy of the (mode, nuisance) cells, in which all but the smallest cells count alike."""
    sizes = contingency(modes, nuisance)
    smoothed_sizes = sizes + CELL_PRIOR_COUNT
    weighted_accuracies = contingency(modes, nuisance, correct) / smoothed_sizes
    cell_weights = sizes / smoothed_sizes
    return float(weighted_accuracies.sum() / cell_weights.sum())


def evaluate(model: Model, data: Dataset) -> tuple[dict[str, float], dict[str, Any]]:
    """The test scores, and the table of accuracy in each cell.

    Scores of the target go by the test's name. With several scored attributes, each has its own as well.
    """
    labels = data.test.rows.labels.numpy()
    predictions = [model.predict(data.test.rows, attribute).numpy() for attribute in range(data.scored)]
    scores = {}
    for test, weights in data.tests.items():
        for attribute, predicted in enumerate(predictions):
            accuracy, f1 = accuracy_and_f1(labels[:, attribute], predicted, weights.numpy())
            if attribute == TARGET:
                scores[test] = accuracy
                scores[f"{test}_f1"] = f1
            if data.scored > 1:
                scores[f"{test}_{data.attributes[attribute].name}"] = accuracy

    # Without true modes, each target value counts as one mode.
    modes = labels if data.test.true_modes is None else data.test.true_modes.numpy()
    correct = predictions[TARGET] == labels[:, TARGET]
    cells = cell_accuracy(correct, modes[:, TARGET], labels[:, NUISANCE])
    scores["worst_cell"] = float(np.nanmin(cells))
    if data.twins > 1:
        scores["flip_rate"] = _flip_rate(predictions[TARGET], data.twins)
    if data.limits:
        scores["limit"] = data.limits[TARGET]
    return scores, {"cells": [[None if np.isnan(cell) else cell for cell in row] for row in cells.tolist()]}


def _flip_rate(predicted: np.ndarray, twins: int) -> float:
    """The share of items whose prediction changes with the nuisance. Every item occurs once under each value."""
    by_nuisance = predicted.reshape(twins, -1)
    flips = (by_nuisance != by_nuisance[0]).any(0)
    return float(flips.mean())
