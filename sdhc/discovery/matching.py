"""Decides which clusters under different nuisance values are one mode, when they share no features.

A red 4 is no nearer a blue 4 than a blue 2. But it lies as near a red 9 as the blue 4 does a blue 9: the distances
among one nuisance value's clusters repeat under the others (the Gromov-Wasserstein idea).
"""

from itertools import combinations

import numpy as np

RESTARTS = 8


def geometry(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Distances between clusters of unit-length rows, with each one's spread on the diagonal. NaN marks the absent."""
    inner = centres @ centres.T
    spreads = 1 - inner.diagonal()
    # A centre of few rows is noisy, which would make it look further from everything.
    lengths = inner.diagonal() - spreads / sizes
    squared = lengths + lengths[:, None] - 2 * inner
    np.fill_diagonal(squared, spreads)
    return np.sqrt(squared.clip(0))


def fit_to(
    reference: np.ndarray, own: np.ndarray, owners: np.ndarray, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The order of one value's clusters that best repeats a reference geometry, and the misfit that is left."""
    swaps = [list(pair) for pair in combinations(range(len(owners)), 2) if owners[pair[0]] == owners[pair[1]]]
    starts = np.unique([np.lexsort((rng.random(len(owners)), owners)) for _ in range(RESTARTS)], axis=0)
    return min((_descend(own, reference, start, swaps) for start in starts), key=lambda outcome: outcome[0])


def match(geometries: list[np.ndarray], owners: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """For each nuisance value, the cluster that stands for each mode.

    Args:
        geometries: Each value's `geometry`, over equally many clusters.
        owners: The target value of each cluster. Clusters are matched only within one.
        rng: For the restarts.
    """
    total = np.zeros_like(geometries[0])
    seen = np.zeros_like(geometries[0])
    orders = [np.arange(len(owners))] * len(geometries)
    for value in np.argsort([np.isnan(one).sum() for one in geometries], kind="stable"):
        if seen.any():
            orders[value] = fit_to(total / np.where(seen, seen, np.nan), geometries[value], owners, rng)[1]
        placed = geometries[value][np.ix_(orders[value], orders[value])]
        total = total + np.nan_to_num(placed)
        seen = seen + ~np.isnan(placed)
    return orders


def _descend(
    own: np.ndarray, reference: np.ndarray, order: np.ndarray, swaps: list[list[int]]
) -> tuple[float, np.ndarray]:
    # Calling a cluster a mode that no other value has shown costs as much as a poor match.
    unseen = np.nanmean(reference) / 4

    def cost(order: np.ndarray) -> float:
        placed = own[order][:, order]
        return float(np.nansum(np.where(np.isnan(reference), placed * 0 + unseen, placed - reference) ** 2))

    best = cost(order)
    improved = True
    while improved:
        improved = False
        for pair in swaps:
            other = order.copy()
            other[pair] = order[pair[::-1]]
            if (lower := cost(other)) < best:
                best = lower
                order = other
                improved = True
    return best, order
