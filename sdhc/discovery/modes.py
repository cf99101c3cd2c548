"""What a discovery is given, and what it returns."""

from dataclasses import dataclass

import numpy as np

from sdhc.discovery.projection import compact, members, nearest

MAX_ROWS_FOR_A_CENTRE = 500


@dataclass(frozen=True)
class Features:
    """The rows to find modes in."""

    x: np.ndarray
    """Shape (rows, features). NaN marks a gap, for a discovery that takes gaps."""
    target: np.ndarray
    nuisance: np.ndarray
    classes: int
    """How many values the target has, some of which may have no rows here."""
    recordings: np.ndarray | None = None
    """Rows that share a number are repeated measurements."""
    hidden_features: np.ndarray | None = None
    """The same rows as the first layer of a pre-trained BASE sees them."""

    def rows_by(self, labels: np.ndarray) -> list[np.ndarray]:
        """The row numbers of each (label, nuisance) pair that occurs."""
        return members(labels * (self.nuisance.max() + 1) + self.nuisance)


@dataclass(frozen=True)
class _Centres:
    """The mean of each (mode, nuisance) cell."""

    x: np.ndarray
    target: np.ndarray
    nuisance: np.ndarray
    mode: np.ndarray


@dataclass(frozen=True)
class Modes:
    """A fitted discovery. Modes are numbered through the classes: with counts (2, 3), the second class has 2 to 4."""

    labels: np.ndarray
    """Of the rows that it was fitted to."""
    counts: tuple[int, ...]
    """How many modes each class has."""
    centres: _Centres

    @classmethod
    def from_clusters(cls, features: Features, clusters: np.ndarray) -> "Modes":
        """From each row's cluster within its class. A class with no rows keeps one mode."""
        counts = [1] * features.classes
        within_class = np.zeros(len(clusters), int)
        for rows in members(features.target):
            within_class[rows] = compact(clusters[rows])
            counts[features.target[rows[0]]] = int(within_class[rows].max()) + 1
        labels = within_class + np.cumsum([0, *counts])[features.target]
        return cls.from_labels(features, labels, tuple(counts))

    @classmethod
    def from_labels(cls, features: Features, labels: np.ndarray, counts: tuple[int, ...]) -> "Modes":
        cells = features.rows_by(labels)
        samples = (rows[:: len(rows) // MAX_ROWS_FOR_A_CENTRE + 1] for rows in cells)
        means = np.stack([np.nan_to_num(features.x[rows], copy=False).mean(0) for rows in samples])
        first_rows = [rows[0] for rows in cells]
        centres = _Centres(means, features.target[first_rows], features.nuisance[first_rows], labels[first_rows])
        return cls(labels, counts, centres)

    def assign(self, features: Features) -> np.ndarray:
        """New rows' modes: that of the nearest centre with their target and nuisance, or else with their target."""
        labels = self._first_modes[features.target]
        for rows in features.rows_by(features.target):
            same_class = self.centres.target == features.target[rows[0]]
            same_group = same_class & (self.centres.nuisance == features.nuisance[rows[0]])
            candidates = same_group if same_group.any() else same_class
            if candidates.any():
                x = np.nan_to_num(features.x[rows], copy=False)
                labels[rows] = self.centres.mode[candidates][nearest(x, self.centres.x[candidates])]
        return labels

    def within_class(self, labels: np.ndarray | None = None) -> np.ndarray:
        """Mode numbers that start from 0 in each class; by default, those of the fitted rows."""
        number_in_class = np.concatenate([np.arange(count) for count in self.counts])
        return number_in_class[self.labels if labels is None else labels]

    @property
    def _first_modes(self) -> np.ndarray:
        return np.cumsum([0, *self.counts])
