"""The paper's clustering: k-means under each target value (Algorithm 1, line 8), and its counts (Appendix A.3)."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from sdhc.config import MAX_MODES
from sdhc.discovery.projection import compact, members, principal, sample

RESTARTS = 10
MAX_STEPS = 300
CURVE_ROWS = 1000
CURVE_DIMENSIONS = 16
Refine = Callable[[np.ndarray, np.ndarray], np.ndarray]


def lloyd(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(len(centres), init=centres, n_init=1, max_iter=MAX_STEPS, tol=0).fit(x).labels_


def marigold(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Lloyd's result, with most distances never finished (Mortensen et al., 2023).

    The triangle inequality settles rows that are near their centre. For the rest, distances grow over ever more
    cosine coefficients, and a centre is dropped once its lower bound passes another's upper bound.
    """
    x, centres = (scipy.fft.dct(points.astype(float), norm="ortho") for points in (x, centres))
    edges = sorted({0, x.shape[1], *(4**level for level in range(1, 16) if 4**level < x.shape[1])})
    tails = [np.linalg.norm(x[:, edge:], axis=1) for edge in edges[1:]]
    labels = np.full(len(x), -1)
    reach = np.full(len(x), np.inf)
    for _ in range(MAX_STEPS):
        between = np.linalg.norm(centres[:, None] - centres, axis=2)
        np.fill_diagonal(between, np.inf)
        unsettled = np.flatnonzero(~(reach < between.min(1)[labels] / 2))
        partial = np.zeros((len(unsettled), len(centres)))
        for start, end, tail in zip(edges, edges[1:], tails, strict=False):
            row, centre = np.nonzero(np.isfinite(partial))
            partial[row, centre] += np.square(x[unsettled[row], start:end] - centres[centre, start:end]).sum(1)
            own = tail[unsettled, None]
            theirs = np.linalg.norm(centres[:, end:], axis=1)
            partial[partial + (own - theirs) ** 2 > (partial + (own + theirs) ** 2).min(1, keepdims=True)] = np.inf
        if (partial.argmin(1) == labels[unsettled]).all():
            break
        labels[unsettled] = partial.argmin(1)
        reach[unsettled] = np.sqrt(partial.min(1))
        moved = np.stack([x[labels == at].mean(0) if at in labels else old for at, old in enumerate(centres)])
        reach = reach + np.linalg.norm(moved - centres, axis=1)[labels]
        centres = moved
    return labels


def inertia(x: np.ndarray, labels: np.ndarray) -> float:
    return float(sum(x[rows].var(0).sum() * len(rows) for rows in members(labels)))


def best_of_restarts(x: np.ndarray, count: int, rng: np.random.Generator, refine: Refine = lloyd) -> np.ndarray:
    """k-means, with fewer clusters where there are fewer distinct rows."""
    from sklearn.cluster import kmeans_plusplus

    count = min(count, len(np.unique(x @ rng.standard_normal(x.shape[1:]))))
    starts = (kmeans_plusplus(x, count, random_state=seed)[0] for seed in rng.integers(2**31, size=RESTARTS))
    return compact(min((refine(x, centres) for centres in starts), key=lambda labels: inertia(x, labels)))


def k_means(
    x: np.ndarray,
    target: np.ndarray,
    nuisance: np.ndarray,
    count: int | None,
    rng: np.random.Generator,
    refine: Refine = lloyd,
) -> np.ndarray:
    """Each row's cluster within its target value. An automatic count is the one with the best BIC (Appendix A.3)."""
    labels = np.zeros(len(x), int)
    for rows in members(target):
        class_count = count or min(_fit_each_count(x[rows], rng), key=lambda fit: fit.bic).modes
        labels[rows] = best_of_restarts(x[rows], class_count, rng, refine)
    return labels


def count_curves(x: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> list[dict[str, float]]:
    """The elbow and BIC curves, as one record for each target value and count."""
    return [
        {"value": int(target[rows[0]]), "count": fit.modes, "inertia": fit.inertia, "bic": fit.bic}
        for rows in members(target)
        for fit in _fit_each_count(x[rows], rng)
    ]


class _CountFit(NamedTuple):
    modes: int
    inertia: float
    """That of k-means, as a share of one cluster's."""
    bic: float
    """That of a Gaussian mixture."""


def _fit_each_count(x: np.ndarray, rng: np.random.Generator) -> Iterator[_CountFit]:
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    points = principal(x[sample(len(x), CURVE_ROWS, rng)], CURVE_DIMENSIONS, rng).astype(float)
    distinct = len(np.unique(points, axis=0))
    if distinct == 1:
        yield _CountFit(1, inertia=0.0, bic=0.0)
        return
    for count in range(1, min(MAX_MODES, distinct) + 1):
        clusters = KMeans(count, n_init=3, random_state=0).fit(points)
        mixture = GaussianMixture(count, init_params="k-means++", means_init=clusters.cluster_centers_, random_state=0)
        yield _CountFit(count, clusters.inertia_ / np.square(points).sum(), mixture.fit(points).bic(points))
