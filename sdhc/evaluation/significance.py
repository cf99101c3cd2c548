"""The paired t-test behind every star and verdict."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

LEVEL = 0.05


def paired_p(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided p-value that paired scores have equal means. `second` may be one fixed number.

    Pairs that lack a score are dropped. With fewer than two left there is no test, and the result is NaN.
    """
    gaps = np.asarray(first, float) - np.asarray(second, float)
    gaps = gaps[~np.isnan(gaps)]
    if len(gaps) < 2:
        return float("nan")
    if np.ptp(gaps) < 1e-12:
        return float(abs(gaps[0]) < 1e-12)
    return float(scipy.stats.ttest_1samp(gaps, 0).pvalue)
