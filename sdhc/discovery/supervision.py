"""The use of a few true mode labels (Appendix A.2)."""

import numpy as np

from sdhc.discovery.modes import Features, Modes
from sdhc.discovery.projection import compact, members, principal, sample

UNKNOWN = -1
DIMENSIONS = 64
FEATURE_SCALE = 3
"""The size of a row's features, beside the 1 that marks its cluster."""


def reveal(true_modes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A random share of the true modes (tau), and UNKNOWN for the rest."""
    known = np.full(len(true_modes), UNKNOWN)
    rows = sample(len(true_modes), round(share * len(true_modes)), rng)
    known[rows] = true_modes[rows]
    return known


def propagate(features: Features, discovered: Modes, known: np.ndarray, rng: np.random.Generator) -> Modes:
    """Spread known modes to every row, by a cell-balanced logistic regression on its features and its cluster."""
    from sklearn.linear_model import LogisticRegression

    clusters = discovered.within_class()
    for rows in members(features.target):
        is_known = known[rows] != UNKNOWN
        known_modes = known[rows][is_known]
        if len(np.unique(known_modes)) < 2:
            continue
        projected = principal(features.x[rows], DIMENSIONS, rng)
        scaled = FEATURE_SCALE * projected / (np.sqrt(projected.var(0).sum()) + 1e-12)
        design = np.hstack([scaled, np.eye(clusters[rows].max() + 1)[clusters[rows]]])
        cells = compact(known_modes * (features.nuisance.max() + 1) + features.nuisance[rows][is_known])
        weights = len(cells) / (cells.max() + 1) / np.bincount(cells)[cells]
        classifier = LogisticRegression(max_iter=300).fit(design[is_known], known_modes, weights)
        clusters[rows] = np.where(is_known, known[rows], classifier.predict(design))
    return Modes.from_clusters(features, clusters)
