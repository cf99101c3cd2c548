"""The paper's clustering: k-means under each target value (Algorithm 1, line 8), and its counts (Appendix A.3)."""

from collections.abc import Callable

import numpy as np
import scipy

from sdhc.config import MAX_MODES
from sdhc.discovery.cellwise import cell_wise
from sdhc.discovery.projection import compact, members, principal, sample

RESTARTS = 10
MAX_STEPS = 300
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
    """Each row's cluster within its target value. An automatic count is the one that `cell_wise` finds."""
    labels = cell_wise(x, target, nuisance, None, rng) if count is None else np.full(len(x), count - 1)
    for rows in members(target):
        labels[rows] = best_of_restarts(x[rows], labels[rows].max() + 1, rng, refine)
    return labels


def count_curves(x: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> list[dict[str, float]]:
    """For each target value and count: k-means' inertia as a share of one cluster's (the elbow), and a GMM's BIC."""
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    records = []
    for rows in members(target):
        y = principal(x[rows[sample(len(rows), 1000, rng)]], 16, rng).astype(float)
        for count in range(1, min(MAX_MODES, len(np.unique(y, axis=0))) + 1):
            found = KMeans(count, n_init=3, random_state=0).fit(y)
            mixture = GaussianMixture(count, init_params="k-means++", means_init=found.cluster_centers_, random_state=0)
            share = found.inertia_ / max(np.square(y).sum(), 1e-12)
            records.append(
                {"value": int(target[rows[0]]), "count": count, "inertia": share, "bic": mixture.fit(y).bic(y)}
            )
    return records
