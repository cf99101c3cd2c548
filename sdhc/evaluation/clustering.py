"""The clustering metrics of Appendix A.1. Each is taken within a target value, and averaged over the values."""

from collections import defaultdict

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import entr

from sdhc.data.correlation import mutual_information
from sdhc.evaluation.accuracy import contingency

MAX_GEOMETRY_ROWS = 400
"""Silhouette is quadratic in the rows, so the three geometric metrics read this many under each target value."""


def normalised_information(table: np.ndarray) -> float:
    """NMI, from a contingency table; 0 where either side has one value."""
    entropies = sum(entr(table.sum(axis) / table.sum()).sum() for axis in (0, 1))
    return 2 * mutual_information(table) / entropies if entropies > 0 else 0.0


def score_modes(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, found: np.ndarray, truth: np.ndarray | None
) -> dict[str, float]:
    """Score the found modes by their geometry in x, against the nuisance and, if it is given, against the truth.

    Metrics that are undefined, such as one cluster's silhouette, are left out.
    """
    import sklearn

    scores = defaultdict(list)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for value in np.unique(target):
            rows = np.flatnonzero(target == value)
            sample = np.random.default_rng(0).permutation(rows)[:MAX_GEOMETRY_ROWS]
            value_scores = _geometry(x[sample], found[sample])
            value_scores["nuisance_nmi"] = normalised_information(contingency(found[rows], nuisance[rows]))
            if truth is not None:
                value_scores |= _agreement(truth[rows], found[rows], nuisance[rows])
            for name, score in value_scores.items():
                scores[name].append(score)
    return {name: float(np.mean(values)) for name, values in scores.items()}


def _geometry(x: np.ndarray, found: np.ndarray) -> dict[str, float]:
    from sklearn import metrics

    if not 1 < len(np.unique(found)) < len(x):
        return {}
    return {
        "silhouette": metrics.silhouette_score(x, found),
        "davies_bouldin": metrics.davies_bouldin_score(x, found),
        "calinski_harabasz": metrics.calinski_harabasz_score(x, found),
    }


def _agreement(truth: np.ndarray, found: np.ndarray, nuisance: np.ndarray) -> dict[str, float]:
    """How well the clusters match the true modes, once each is paired with one mode so that most rows agree."""
    from sklearn.metrics import adjusted_rand_score

    table = contingency(truth, found)
    modes, clusters = linear_sum_assignment(table, maximize=True)
    mode_of_cluster = np.full(table.shape[1], -1)
    mode_of_cluster[clusters] = modes
    sizes = contingency(truth, nuisance)
    correct = contingency(truth, nuisance, mode_of_cluster[found] == truth)
    rarest = np.where(sizes > 0, sizes, np.inf).argmin()
    return {
        "cluster_accuracy": correct.sum() / len(truth),
        "rarest_cell": correct.flat[rarest] / sizes.flat[rarest],
        "ari": adjusted_rand_score(truth, found),
        "nmi": normalised_information(table),
    }
