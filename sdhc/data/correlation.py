"""The p(nuisance | mode) table, the correlations in it, and the path of tables that cor_h moves along."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import entr

from sdhc.config import Probabilities
from sdhc.errors import InputError

TEST_SHIFTS = (0, 0.5, 1)
"""The shifts of tests 1, 2 and 3: the same correlation, none, and the reverse."""
_DECIMALS = 4
_SUM_TOLERANCE = 2e-3


def mutual_information(joint: ArrayLike) -> float:
    """I(rows; columns) in nats, from a table of counts or probabilities."""
    p = np.asarray(joint, float)
    p = p / p.sum()
    column_entropy = entr(p.sum(axis=0)).sum()
    row_entropy = entr(p.sum(axis=1)).sum()
    joint_entropy = entr(p).sum()
    return max(float(column_entropy + row_entropy - joint_entropy), 0.0)


def two_valued(*first: float) -> Probabilities:
    """A table from p(nuisance = 0 | mode), as the paper prints them."""
    return tuple((p, round(1 - p, 6)) for p in first)


def shifted(table: Probabilities, shift: float) -> np.ndarray:
    """The table at a shift from 0 (test 1) through 0.5 (test 2) to 1 (test 3)."""
    original = np.asarray(table)
    nuisance_count = original.shape[1]
    uniform = 1 / nuisance_count
    reversed_table = (1 - original) / (nuisance_count - 1)
    nearer_end = original if shift <= 0.5 else reversed_table
    strength = abs(2 * shift - 1)
    return uniform + strength * (nearer_end - uniform)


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
        by_target = p.reshape(self.targets, -1, p.shape[1]).sum(axis=1)
        return mutual_information(by_target)

    def hidden(self, table: ArrayLike) -> float:
        """cor_h = I(m; a2 | a1), which Appendix B.1 shows to be I(m; a2) - I(a1; a2)."""
        return max(mutual_information(table) - self.attribute(table), 0.0)

    @property
    def max_cor_h(self) -> float:
        """The highest cor_h on the path."""
        return self.hidden(self.path[-1])

    def table(self, cor_h: float | None = None) -> Probabilities:
        """The table on the path with this hidden correlation, or the headline table."""
        if cor_h is None:
            return self.headline if isinstance(self.headline, tuple) else self.table(self.headline)
        if not 0 <= cor_h <= self.max_cor_h:
            raise InputError(f"cor_h must be from 0 to {int(self.max_cor_h * 100) / 100} on this data, not {cor_h}.")
        position = 0.0
        if cor_h > 1e-9:
            position = brentq(lambda guess: self.hidden(self._interpolate(guess)) - cor_h, 0, len(self.path) - 1)
        return self.checked(self._interpolate(position))

    def checked(self, table: ArrayLike) -> Probabilities:
        """A table from anywhere, validated, and rounded so that every platform gives it the same identity."""
        modes, values = np.shape(self.path[0])
        try:
            p = np.asarray(table, float).reshape(modes, -1)
        except ValueError:
            p = np.empty((0, 0))
        if p.shape != (modes, values) or not (p >= 0).all() or not np.allclose(p.sum(1), 1, atol=_SUM_TOLERANCE):
            raise InputError(f"The table must have {modes} rows of {values} probabilities, and each must sum to 1.")
        # Adding zero turns -0.0 into 0.0.
        return tuple(tuple(round(float(value), _DECIMALS) + 0.0 for value in row) for row in p)

    def _interpolate(self, position: float) -> np.ndarray:
        """The table at a fractional index into the path."""
        segment = min(int(position), len(self.path) - 2)
        start = np.asarray(self.path[segment])
        end = np.asarray(self.path[segment + 1])
        return (start + (position - segment) * (end - start)).clip(0, 1)


def alternating(modes: int, p: float) -> Probabilities:
    """Table 15: p and 1 - p in turn, which gives hidden correlation and no attribute correlation."""
    return two_valued(*[p, round(1 - p, 6)] * (modes // 2))
