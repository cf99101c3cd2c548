"""Prepare a table's features for clustering, so that gaps, steps, wild values and units do not pass for modes."""

import numpy as np

from sdhc.discovery.projection import FIT_ROWS, members, sample

MAX_DISCRETE_VALUES = 30  # a column with no more values than this is taken to move in steps
MAX_REGRESSORS = 300
MAX_WEIGHT = 3.0
WINSORISED_SHARE = 0.01  # of a cell's values, at each end, are pulled in


def prepare_for_clustering(x: np.ndarray, cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Features with no gaps or steps, each in units of its spread within a cell.

    Args:
        x: Features of about unit size, NaN where missing.
        cells: One code for each row's target and nuisance together.
        rng: For the noise that fills gaps and steps.
    """
    missing = np.isnan(x)
    groups = members(cells)
    x = x.astype(np.float32)
    for column in x.T:
        values = np.unique(column[~np.isnan(column)])
        # Each step would be a perfect cluster. Blurred, it takes several columns that agree to make one.
        if 1 < len(values) <= MAX_DISCRETE_VALUES:
            column += rng.normal(0, 0.6 * np.median(np.diff(values)), len(column))
    means = np.zeros_like(x)
    for rows in groups:
        known = (~missing[rows]).sum(0)  # gaps sort last
        ordered = np.sort(x[rows], axis=0)
        wild = np.minimum(np.ceil(WINSORISED_SHARE * known), known // 10).astype(int)
        columns = np.arange(x.shape[1])
        x[rows] = x[rows].clip(ordered[wild, columns], ordered[known - 1 - wild, columns])
        means[rows] = np.nansum(x[rows], axis=0) / known.clip(min=1)
    inside = np.nan_to_num(x - means)
    spread = np.sqrt((inside**2).sum(0) / (~missing).sum(0).clip(min=1)).clip(min=1e-3)
    inside /= spread
    if missing.any():
        _fill(inside, missing, rng)
    return (inside + means / spread) * _multimodality_weights(inside, groups, rng)


def _fill(inside: np.ndarray, missing: np.ndarray, rng: np.random.Generator) -> None:
    """Draw each gap from its regression on the row's other values. One constant would pile up as a cluster."""
    inside[missing] = rng.normal(size=missing.sum())
    for start in range(0, inside.shape[1], MAX_REGRESSORS):
        block = inside[:, start : start + MAX_REGRESSORS]
        gaps = missing[:, start : start + MAX_REGRESSORS]
        for _ in range(6):
            fitted = block[sample(len(block), FIT_ROWS, rng)].astype(float)
            ridge = 1e-3 + block.shape[1] / len(fitted) / 4
            precision = np.linalg.inv(fitted.T @ fitted / len(fitted) + ridge * np.eye(block.shape[1]))
            for at in np.flatnonzero(gaps.any(0)):
                rows = np.flatnonzero(gaps[:, at])
                own = precision[at, at]
                block[rows, at] += rng.normal(0, own**-0.5, len(rows)) - block[rows] @ precision[at] / own


def _multimodality_weights(inside: np.ndarray, groups: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A weight above 1 for a column whose values are bunched in places.

    At unit spread, a lone column that holds the modes looks like noise to the principal components. The weight
    compares its entropy, estimated from spacings, with that of a normal sample of the same size.
    """
    gains = np.zeros(inside.shape[1])
    rows_used = 1
    for rows in groups:
        if len(rows) >= 30:
            taken = inside[rows[sample(len(rows), 1000, rng)]]
            ordered = np.sort(np.column_stack([taken, rng.normal(size=(len(taken), 8))]), axis=0)
            step = round(len(taken) ** 0.5)
            gaps = (ordered[step:] - ordered[:-step]) / ordered.std(0).clip(min=1e-6)
            entropy = np.log(gaps.clip(min=1e-3)).mean(0)
            gains += len(taken) * (entropy[-8:].mean() - entropy[:-8])
            rows_used += len(taken)
    return np.exp(2 * gains / rows_used).clip(1, MAX_WEIGHT).astype(np.float32)
