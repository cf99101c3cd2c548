"""Bring features in any units, with gaps and outliers, to a common scale."""

from dataclasses import dataclass

import numpy as np
from sklearn.preprocessing import StandardScaler

MAX_Z_SCORE = 10.0
"""A value further out, such as a -9999 that stands for "missing", is pulled in to here."""
MAX_MAGNITUDE = 1e100
"""Keeps squares finite."""
WINSORISED_SHARE = 0.01
FIT_ROWS = 20_000


@dataclass(frozen=True)
class Scaling:
    """Two plain arrays, as the stored format holds them."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> "Scaling":
        """Each column's mean and standard deviation, once its most extreme values have been pulled in."""
        sample = x[np.random.default_rng(0).permutation(len(x))[:FIT_ROWS]].astype(float)
        sample = np.where(np.isfinite(sample), sample.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE), np.nan)
        sample[:, np.isnan(sample).all(0)] = 0
        low, high = np.nanquantile(sample, [WINSORISED_SHARE, 1 - WINSORISED_SHARE], axis=0, method="nearest")
        scaler = StandardScaler().fit(sample.clip(low, high))
        # A column that is nearly always one value, such as a rare category's, is scaled by its whole range.
        whole_range = np.nanmax(sample, 0) - np.nanmin(sample, 0)
        return cls(scaler.mean_, np.where((low == high) & (whole_range > 0), whole_range, scaler.scale_))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """The features as z-scores. Gaps stay NaN."""
        with np.errstate(over="ignore"):
            scaled = (x - self.centre) / self.spread
        return scaled.clip(-MAX_Z_SCORE, MAX_Z_SCORE, out=scaled).astype(np.float32)
