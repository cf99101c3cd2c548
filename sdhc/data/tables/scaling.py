"""Bring features in any units, with gaps and wild values, to a common scale."""

from dataclasses import dataclass

import numpy as np

REACH = 10.0  # in spreads; a value further out, such as a -9999 that stands for "missing", is pulled in to here
FIT_ROWS = 20_000


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> "Scaling":
        """Each column's mean and standard deviation, without its most extreme values."""
        centre = np.zeros(x.shape[1])
        spread = np.ones(x.shape[1])
        for at, column in enumerate(x.T):
            known = column[np.isfinite(column)].astype(float).clip(-1e100, 1e100)
            if len(known):
                known = known[np.random.default_rng(0).permutation(len(known))[:FIT_ROWS]]
                usual = known.clip(*np.quantile(known, [0.01, 0.99], method="nearest"))
                centre[at] = usual.mean()
                spread[at] = (usual.std() if np.ptp(usual) else np.ptp(known)) or 1.0
        return cls(centre, spread)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The features in spreads from their centres. Gaps stay NaN."""
        with np.errstate(over="ignore"):
            scaled = (x - self.centre) / self.spread
        return scaled.clip(-REACH, REACH, out=scaled).astype(np.float32)
