"""How unusual each row's nuisance is among the rows like it, without betting on any one set of modes.

Each class is clustered many times, into 2, 3, 4... clusters, and everything is averaged over those clusterings.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdhc.discovery.projection import members
from sdhc.evaluation.accuracy import contingency

CLUSTER_COUNTS = range(2, 18)
K_MEANS_STEPS = 10


class Rarity(NamedTuple):
    of_rows: np.ndarray
    """p(nuisance) / p(nuisance | cluster): 1 with no hidden correlation, and large for a row that goes against it."""
    shifts: np.ndarray
    """How far each nuisance value moves a row, shape (values, features)."""


def estimate_rarity(
    x: np.ndarray, relevance: np.ndarray, target: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator
) -> Rarity:
    """`relevance` weighs the columns for clustering. Every nuisance value up to the largest must occur."""
    # Otherwise the clusters would only copy the nuisance.
    without_nuisance = x - _shifts(x, nuisance, [target])[nuisance]
    clusterings = _cluster_each_class(without_nuisance * relevance, target, rng)

    overall = np.bincount(nuisance) / len(nuisance)
    prior_counts = len(overall) * overall  # One imagined row for each value, so that a tiny cluster says little.
    ratios = []
    for clusters in clusterings:
        counts = contingency(clusters, nuisance) + prior_counts
        given_cluster = counts / counts.sum(1, keepdims=True)
        ratios.append((overall / given_cluster)[clusters, nuisance])
    return Rarity(np.mean(ratios, axis=0), _shifts(x, nuisance, clusterings))


def _cluster_each_class(x: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """One labelling for each of CLUSTER_COUNTS. No cluster spans two classes."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    clusterings = [target * count for count in CLUSTER_COUNTS]
    for rows in members(target):
        points = x[rows].astype(np.float32)
        distinct_points = len(np.unique(points @ rng.standard_normal(x.shape[1])))
        for clusters, count in zip(clusterings, CLUSTER_COUNTS, strict=True):
            seed = int(rng.integers(2**31))
            k_means = KMeans(
                min(count, distinct_points), init="random", n_init=1, max_iter=K_MEANS_STEPS, random_state=seed
            )
            # Rows that all but coincide can leave a cluster empty, which does no harm here.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                clusters[rows] += k_means.fit_predict(points)
    return clusterings


def _shifts(x: np.ndarray, nuisance: np.ndarray, clusterings: Sequence[np.ndarray]) -> np.ndarray:
    """A ridge regression of the features on the nuisance, from the differences inside clusters alone."""
    indicators = np.eye(nuisance.max() + 1)[nuisance]
    within_clusters = indicators.copy()
    for clusters in clusterings:
        counts = contingency(clusters, nuisance)
        shares = counts / counts.sum(1, keepdims=True).clip(min=1)
        within_clusters -= shares[clusters] / len(clusterings)
    return np.linalg.solve(within_clusters.T @ indicators + np.eye(indicators.shape[1]), within_clusters.T @ x)
