"""The paired t-test behind the stars and the claims of the reproduced tables."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

LEVEL = 0.05


def paired_p(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided p-value that paired scores have equal means. `second` may be one fixed number.

    Pairs that lack a score are dropped. With fewer than two left there is no test, and the result is NaN.
    """
    differences = np.asarray(first, float) - np.asarray(second, float)
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return float("nan")
    if np.ptp(differences) < 1e-12:
        # With no variance the t statistic is undefined, and the one difference decides.
        return 1.0 if abs(differences[0]) < 1e-12 else 0.0
    return float(scipy.stats.ttest_1samp(differences, 0).pvalue)
