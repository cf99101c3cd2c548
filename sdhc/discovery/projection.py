"""Small steps on arrays of rows and labels, which the discoveries share."""

import numpy as np

from sdhc.evaluation.accuracy import contingency

FIT_ROWS = 3000


def sample(rows: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` row numbers, in order."""
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


def principal(x: np.ndarray, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """The rows centred, and projected on their leading principal components if they have more columns than that."""
    fitted = x[sample(len(x), FIT_ROWS, rng)]
    centre = fitted.mean(0)
    if x.shape[1] <= dimensions:
        return x - centre
    from sklearn.utils.extmath import randomized_svd

    axes = randomized_svd(fitted - centre, dimensions, n_iter=2, random_state=int(rng.integers(2**31)))[2].T
    return x @ axes - centre @ axes


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12)


def compact(labels: np.ndarray) -> np.ndarray:
    """The labels renumbered from 0, with none unused."""
    return np.unique(labels, return_inverse=True)[1]


def members(labels: np.ndarray) -> list[np.ndarray]:
    """The row numbers of each label that occurs, in the labels' order."""
    order = labels.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def nearest(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (x @ centres.T - (centres**2).sum(1) / 2).argmax(1)


def means(y: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of each label up to the largest; zero for one with no rows."""
    return np.stack([np.bincount(labels, column) for column in y.T], 1) / np.bincount(labels).clip(min=1)[:, None]


def whitener(residuals: np.ndarray) -> np.ndarray:
    """The matrix that gives the residuals unit spread in every direction."""
    spreads, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    return axes / np.sqrt(spreads.clip(0) + 0.01 * spreads.mean() + 1e-12)


def shifts(y: np.ndarray, nuisance: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each nuisance value's shift in the least-squares fit of y = centre[label] + shift[nuisance]."""
    table = contingency(nuisance, labels)
    system = np.diag(table.sum(1)) - table / table.sum(0).clip(min=1) @ table.T
    sums = means(y - means(y, labels)[labels], nuisance) * table.sum(1, keepdims=True)
    return np.linalg.lstsq(system, sums, rcond=1e-9)[0]
