"""Modes where the nuisance shifts the features: x = centre[mode] + shift[nuisance] + Gaussian noise.

Each nuisance value has its own shift and its own mixing weights. A cluster that copied the nuisance would explain
nothing that the shift does not, so the fit has no use for one. A mode may be absent under any value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdhc.discovery.projection import compact, principal, sample

DIMENSIONS = 16
SEARCH_ROWS_PER_DIMENSION = 250
POLISH_ROWS = 20_000
SEARCH_STEPS = 10
POLISH_STEPS = 4
MAX_ALIGNMENTS = 8
SHIFT_PRIOR = 10.0
"""Nats for a shift as large as the data. Where empty cells leave several matchings equal, the smallest shift wins."""


class Parameters(NamedTuple):
    """The first axis of each runs over restarts."""

    centres: np.ndarray
    shifts: np.ndarray
    log_weights: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True)
class Fit:
    labels: np.ndarray
    bic: float
    """Lower is better."""
    icl: float
    """BIC plus the labels' entropy, which counts only clusters that stand apart."""


class Points:
    """Rows sorted by nuisance value, with the sums that every EM step needs."""

    def __init__(self, y: np.ndarray, nuisance: np.ndarray) -> None:
        self.y = y
        self.nuisance = nuisance
        self.columns = np.ascontiguousarray(y.T)
        self.starts = np.flatnonzero(np.diff(nuisance, prepend=-1))
        self.sizes = np.bincount(nuisance)
        self.sums = np.add.reduceat(y, self.starts)
        self.scatter = y.T @ y
        self.variance = np.trace(self.scatter) / len(y) + 1e-12

    def subset(self, most: int, rng: np.random.Generator) -> "Points":
        """About `most` rows, shared equally between the nuisance values."""
        each = max(most // len(self.sizes), 12)
        index = np.concatenate(
            [at + sample(n, each, rng) for at, n in zip(self.starts, self.sizes.tolist(), strict=True)]
        )
        return Points(self.y[index], self.nuisance[index])

    def maximise(self, responsibilities: np.ndarray) -> Parameters:
        """Least squares for the centres and shifts together, from responsibilities of shape (restarts, modes, rows)."""
        cells = np.add.reduceat(responsibilities, self.starts, axis=2)
        totals = responsibilities @ self.y
        shares = cells / (self.sizes + 1e-3)
        system = np.eye(responsibilities.shape[1]) * (cells.sum(2, keepdims=True) + 1e-6) - shares @ cells.mT
        centres = np.linalg.solve(system, totals - shares @ self.sums)
        shifts = self.sums / (self.sizes[:, None] + 1e-3) - shares.mT @ centres
        covariance = (self.scatter - centres.mT @ totals - shifts.mT @ self.sums) / len(self.y)
        floor = np.eye(self.y.shape[1]) * 1e-4 * self.variance / self.y.shape[1]
        return Parameters(centres, shifts, np.log(shares + 1e-4), covariance + floor)

    def expect(self, fitted: Parameters) -> tuple[np.ndarray, np.ndarray]:
        """Each row's responsibilities, and the part of each restart's log-likelihood that depends on the mode."""
        pull = fitted.centres @ np.linalg.inv(fitted.covariance)
        offsets = fitted.log_weights - pull @ fitted.shifts.mT - (pull * fitted.centres).sum(2, keepdims=True) / 2
        scores = pull @ self.columns + np.repeat(offsets, self.sizes, axis=2)
        top = scores.max(1, keepdims=True)
        responsibilities = np.exp(np.maximum(scores - top, -30).astype(np.float32))
        total = responsibilities.sum(1, keepdims=True, dtype=float)
        return responsibilities / total, (top + np.log(total)).sum((1, 2))

    def log_likelihood(self, fitted: Parameters) -> np.ndarray:
        cross = fitted.shifts.mT @ self.sums
        scatter = self.scatter - cross - cross.mT + fitted.shifts.mT * self.sizes @ fitted.shifts
        spread = (np.linalg.inv(fitted.covariance) * scatter).sum((1, 2))
        return self.expect(fitted)[1] - (spread + len(self.y) * np.linalg.slogdet(fitted.covariance)[1]) / 2

    def improve(self, fitted: Parameters, steps: int) -> Parameters:
        for _ in range(steps):
            fitted = self.maximise(self.expect(fitted)[0])
        return fitted


class ShiftMixture:
    """Fits one target value's rows, for any number of modes."""

    def __init__(self, x: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator) -> None:
        self.rng = rng
        self.order = nuisance.argsort(kind="stable")
        self.all = Points(principal(x, DIMENSIONS, rng)[self.order].astype(float), compact(nuisance)[self.order])
        self.search = self.all.subset(SEARCH_ROWS_PER_DIMENSION * min(max(self.all.y.shape[1], 2), 8), rng)
        self.polish = self.all if len(x) <= POLISH_ROWS else self.all.subset(POLISH_ROWS, rng)

    def fit(self, count: int) -> Fit:
        if count == 1:
            best = self.polish.maximise(np.ones((1, 1, len(self.polish.y))))
        else:
            found = self.search.improve(self.search.maximise(self._starts(count)), SEARCH_STEPS)
            at = (self.search.log_likelihood(found) - self._shift_cost(found)).argmax()
            best = self.polish.improve(Parameters(*(part[[at]] for part in found)), POLISH_STEPS)
        responsibilities = self.all.expect(best)[0][0]
        labels = np.empty(len(self.order), int)
        labels[self.order] = responsibilities.argmax(0)
        rows, dimensions = self.polish.y.shape
        # The shifts' prior stays out of this. It would pay for a cluster that copies the nuisance and needs no shift.
        misfit = -self.polish.log_likelihood(best)[0]
        bic = 2 * misfit + count * dimensions * np.log(rows) + (count - 1) * np.log(self.polish.sizes + 1).sum()
        return Fit(compact(labels), bic, bic - 2 * rows * np.log(responsibilities.max(0)).mean())

    def _shift_cost(self, fitted: Parameters) -> np.ndarray:
        return SHIFT_PRIOR * 2 * fitted.shifts.var(1).sum(1) / self.all.variance

    def _starts(self, count: int) -> np.ndarray:
        """Hard responsibilities to start from: k-means after each of three guesses at the shifts."""
        points = self.search
        means = points.sums / points.sizes[:, None]
        inside = points.y - means[points.nuisance]
        # The modes' own directions vary within a nuisance value. The cautious guess shifts along none of them.
        spreads, axes = np.linalg.eigh(inside.T @ inside)
        cautious = (
            means @ axes * (np.arange(len(spreads)) < len(spreads) - max(min(count, len(spreads)) - 1, 1)) @ axes.T
        )
        aligned = [self._aligned(count) for _ in range(min(max(len(spreads), 2), MAX_ALIGNMENTS))]
        guesses = np.stack([cautious, cautious, cautious, means, *aligned])
        labels = _k_means(points.y - guesses[:, points.nuisance], count, self.rng)[1]
        return (labels[:, None] == np.arange(count)[:, None]).astype(float)

    def _aligned(self, count: int) -> np.ndarray:
        """The shifts that best lay each nuisance value's rows over the clusters of one value's."""
        points = self.search
        chosen = self.rng.choice(len(points.sizes), p=points.sizes / len(points.y))
        centres = _k_means(points.y[None, points.nuisance == chosen], count, self.rng)[0][0]
        anchors = points.y[points.starts + self.rng.integers(points.sizes)]
        candidates = anchors - centres[:, None]
        gaps = _distances(points.y - candidates[:, points.nuisance], centres[None]).min(1)
        return candidates[np.add.reduceat(gaps, points.starts, axis=1).argmin(0), np.arange(len(anchors))]


def _distances(y: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Squared, shape (restarts, centres, rows)."""
    lengths = np.einsum("rnd,rnd->rn", y, y)[:, None]
    return np.maximum(lengths - 2 * centres @ y.mT + (centres**2).sum(2, keepdims=True), 0)


def _k_means(y: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Greedy k-means++ and two Lloyd steps on many point sets at once; scikit-learn takes them one at a time."""
    each = np.arange(len(y))
    centres = y[each, rng.integers(y.shape[1], size=len(y))][:, None]
    gaps = _distances(y, centres)
    for _ in range(count - 1):
        cumulative = gaps.cumsum(2)
        tried = y[each[:, None], (cumulative < rng.random((len(y), 4, 1)) * cumulative[..., -1:]).sum(2)]
        outcomes = np.minimum(gaps, _distances(y, tried))
        best = outcomes.sum(2).argmin(1)
        centres = np.concatenate([centres, tried[each, best, None]], 1)
        gaps = outcomes[each, best, None]
    for _ in range(2):
        owned = (_distances(y, centres).argmin(1)[:, None] == np.arange(count)[:, None]).astype(float)
        centres = (owned @ y + 1e-9 * centres) / (owned.sum(2, keepdims=True) + 1e-9)
    return centres, _distances(y, centres).argmin(1)
