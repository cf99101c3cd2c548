"""What a discovery returns, and the use of a few true labels (Appendix A.2)."""

from dataclasses import dataclass

import numpy as np

from sdhc.discovery.projection import compact, members, nearest, principal, sample

CENTRE_ROWS = 500


@dataclass(frozen=True)
class Modes:
    """The modes of one attribute, numbered on from each of its values to the next."""

    labels: np.ndarray
    """Of the rows it was fitted to."""
    counts: tuple[int, ...]
    """Under each value."""
    centres: np.ndarray
    cells: np.ndarray
    """The target value, nuisance value and mode of each centre."""

    @classmethod
    def describe(
        cls, x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, clusters: np.ndarray, values: int
    ) -> "Modes":
        """From each row's cluster within its target value. A value with no rows keeps one mode."""
        counts = [1] * values
        labels = np.zeros(len(x), int)
        for rows in members(target):
            labels[rows] = compact(clusters[rows])
            counts[target[rows[0]]] = int(labels[rows].max()) + 1
        labels += np.cumsum([0, *counts])[target]
        cells = members(labels * (nuisance.max() + 1) + nuisance)
        centres = np.stack([x[rows[:: len(rows) // CENTRE_ROWS + 1]].mean(0) for rows in cells])
        return cls(labels, tuple(counts), centres, np.stack([target, nuisance, labels], 1)[[rows[0] for rows in cells]])

    def assign(self, x: np.ndarray, target: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
        """New rows' modes: the nearest centre of their own target and nuisance, or of their target if that is new."""
        labels = np.cumsum([0, *self.counts])[target]
        for rows in members(target * (nuisance.max() + 1) + nuisance):
            own = self.cells[:, 0] == target[rows[0]]
            exact = own & (self.cells[:, 1] == nuisance[rows[0]])
            own = exact if exact.any() else own
            if own.any():
                labels[rows] = self.cells[own, 2][nearest(x[rows], self.centres[own])]
        return labels


def reveal(modes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A random share of the true modes (tau), and -1 for the rest."""
    known = np.full(len(modes), -1)
    rows = sample(len(modes), round(share * len(modes)), rng)
    known[rows] = modes[rows]
    return known


def propagate(
    x: np.ndarray,
    target: np.ndarray,
    nuisance: np.ndarray,
    clusters: np.ndarray,
    known: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Spread known modes to every row, by a cell-balanced logistic regression on its features and its cluster."""
    from sklearn.linear_model import LogisticRegression

    labels = clusters.copy()
    for rows in members(target):
        given = known[rows] >= 0
        if len(np.unique(known[rows][given])) < 2:
            continue
        y = principal(x[rows], 64, rng)
        own = compact(clusters[rows])
        design = np.hstack([3 * y / (np.sqrt(y.var(0).sum()) + 1e-12), np.eye(own.max() + 1)[own]])
        cells = compact((known[rows] * (nuisance.max() + 1) + nuisance[rows])[given])
        weights = given.sum() / (cells.max() + 1) / np.bincount(cells)[cells]
        fitted = LogisticRegression(max_iter=300).fit(design[given], known[rows][given], weights)
        labels[rows] = np.where(given, known[rows], fitted.predict(design))
    return labels
