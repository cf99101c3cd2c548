"""Accuracy on each test, in each cell, and under do(nuisance)."""

from typing import Any

import numpy as np

from sdhc.data.dataset import Dataset
from sdhc.networks.model import Model


def contingency(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None = None, least: int = 0) -> np.ndarray:
    height = max(int(rows.max()) + 1, least)
    width = max(int(columns.max()) + 1, least)
    return np.bincount(rows * width + columns, weights, height * width).reshape(height, width)


def accuracy_and_f1(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Weighted accuracy, and the macro F1 over the classes that occur or are predicted."""
    confusion = contingency(truth, predicted, weights, int(max(truth.max(), predicted.max())) + 1)
    right = confusion.diagonal()
    mentions = confusion.sum(0) + confusion.sum(1)
    return float(right.sum() / confusion.sum()), float(np.mean(2 * right[mentions > 0] / mentions[mentions > 0]))


def cell_accuracy(right: np.ndarray, groups: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """Shape (groups, nuisance values); NaN where a cell has no rows."""
    sizes = contingency(groups, nuisance)
    return contingency(groups, nuisance, right) / np.where(sizes, sizes, np.nan)


def balanced_accuracy(right: np.ndarray, groups: np.ndarray, nuisance: np.ndarray) -> float:
    """Accuracy with every (group, nuisance) cell counting alike, bar those of a handful of rows, which count less."""
    sizes = contingency(groups, nuisance)
    return float((contingency(groups, nuisance, right) / (sizes + 3)).sum() / (sizes / (sizes + 3)).sum())


def evaluate(model: Model, data: Dataset) -> tuple[dict[str, float], dict[str, Any]]:
    """The test scores, and the table of accuracy in each cell.

    Scores of the target go by the test's name. With several scored attributes, each has its own as well.
    """
    labels = data.test.rows.labels.numpy()
    predictions = [model.predict(data.test.rows, k).numpy() for k in range(data.scored)]
    scores = {}
    for name, weights in data.tests.items():
        each = [accuracy_and_f1(labels[:, k], predicted, weights.numpy()) for k, predicted in enumerate(predictions)]
        scores[name], scores[f"{name}_f1"] = each[0]
        if len(each) > 1:
            scores |= {f"{name}_{data.attributes[k].name}": accuracy for k, (accuracy, _) in enumerate(each)}
    groups = labels if data.test.true_modes is None else data.test.true_modes.numpy()
    cells = cell_accuracy(predictions[0] == labels[:, 0], groups[:, 0], labels[:, 1])
    scores["worst_cell"] = float(np.nanmin(cells))
    if data.twins > 1:
        twins = predictions[0].reshape(data.twins, -1)
        scores["flip_rate"] = float((twins != twins[0]).any(0).mean())
    if data.limits:
        scores["limit"] = data.limits[0]
    return scores, {"cells": [[None if np.isnan(cell) else cell for cell in row] for row in cells.tolist()]}
