"""With several attributes that have modes, which columns speak of which."""

import numpy as np

from sdhc.data.correlation import mutual_information
from sdhc.evaluation.accuracy import contingency

BINS = 24


def own_columns(x: np.ndarray, labels: np.ndarray, attribute: int) -> np.ndarray:
    """The columns that tell more about this attribute than about any other, or all if there are none.

    Another attribute's modes are clusters too, and no nuisance label accounts for them.
    """
    binned = ((x - x.min(0)) / (np.ptp(x, axis=0) + 1e-12) * (BINS - 1)).round().astype(int)
    told = [[mutual_information(contingency(label, column)) for label in labels.T] for column in binned.T]
    own = np.argmax(told, 1) == attribute
    return own if own.any() else ~own
