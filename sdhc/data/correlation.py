"""The p(nuisance | mode) table, the correlations in it, and the path of tables that cor_h moves along."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import entr

from sdhc.config import Probabilities
from sdhc.errors import InputError


def mutual_information(joint: ArrayLike) -> float:
    """I(rows; columns) in nats, from a table of counts or probabilities."""
    p = np.asarray(joint, float)
    p = p / p.sum()
    return max(float(entr(p.sum(0)).sum() + entr(p.sum(1)).sum() - entr(p).sum()), 0.0)


def two_valued(*first: float) -> Probabilities:
    """A table from p(nuisance = 0 | mode), as the paper prints them."""
    return tuple((p, round(1 - p, 6)) for p in first)


def shifted(table: Probabilities, shift: float) -> np.ndarray:
    """The table at a shift from 0 (test 1) through 0.5 (test 2) to 1 (test 3)."""
    same = np.asarray(table)
    values = same.shape[1]
    end = same if shift <= 0.5 else (1 - same) / (values - 1)
    return 1 / values + abs(2 * shift - 1) * (end - 1 / values)


@dataclass(frozen=True)
class Correlation:
    """The tables that a constructed data set offers. Its modes are equally common, and grouped by target value."""

    path: tuple[Probabilities, ...]
    """Tables of rising hidden correlation, starting from none."""
    headline: Probabilities | float
    """The default: a table, or a cor_h on the path."""
    targets: int = 2

    def attribute(self, table: ArrayLike) -> float:
        """I(a1; a2)."""
        p = np.asarray(table)
        return mutual_information(p.reshape(self.targets, -1, p.shape[1]).sum(1))

    def hidden(self, table: ArrayLike) -> float:
        """cor_h = I(m; a2 | a1), which Appendix B.1 shows to be I(m; a2) - I(a1; a2)."""
        return max(mutual_information(table) - self.attribute(table), 0.0)

    @property
    def most(self) -> float:
        return self.hidden(self.path[-1])

    def table(self, cor_h: float | None = None) -> Probabilities:
        """The table on the path with this hidden correlation, or the headline table."""
        if cor_h is None:
            return self.headline if isinstance(self.headline, tuple) else self.table(self.headline)
        if not 0 <= cor_h <= self.most:
            raise InputError(f"cor_h must be from 0 to {int(self.most * 100) / 100} on this data, not {cor_h}.")
        place = brentq(lambda at: self.hidden(self._along(at)) - cor_h, 0, len(self.path) - 1) if cor_h > 1e-9 else 0
        return self.checked(self._along(place))

    def checked(self, table: ArrayLike) -> Probabilities:
        """A table from anywhere, validated, and rounded so that every platform gives it the same identity."""
        modes, values = np.shape(self.path[0])
        try:
            p = np.asarray(table, float).reshape(modes, -1)
        except ValueError:
            p = np.empty((0, 0))
        if p.shape != (modes, values) or not (p >= 0).all() or not np.allclose(p.sum(1), 1, atol=2e-3):
            raise InputError(f"The table must have {modes} rows of {values} probabilities, and each must sum to 1.")
        return tuple(tuple(round(float(value), 4) + 0.0 for value in row) for row in p)

    def _along(self, place: float) -> np.ndarray:
        low = min(int(place), len(self.path) - 2)
        start = np.asarray(self.path[low])
        end = np.asarray(self.path[low + 1])
        return (start + (place - low) * (end - start)).clip(0, 1)


def alternating(modes: int, p: float) -> Probabilities:
    """Table 15: p and 1 - p in turn, which gives hidden correlation and no attribute correlation."""
    return two_valued(*[p, round(1 - p, 6)] * (modes // 2))
