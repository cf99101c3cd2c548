"""Holding rows out, without dividing a recording or losing a rare cell."""

import numpy as np

TEST_SHARE = 0.3
VALIDATION_SHARE = 0.15
MAX_VALIDATION_ROWS = 5000


def hold_out(
    target: np.ndarray, cells: np.ndarray, recordings: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of about `share` of the recordings, spread evenly over the cells. No class is held out whole.

    scikit-learn's StratifiedGroupKFold loops over recordings in Python: 4.7 s for 20,000 rows, against 0.006 s here
    and 1.2 s for the estimator's whole fit.
    """
    _, first_rows, recording_of_row = np.unique(recordings, return_index=True, return_inverse=True)
    count = len(first_rows)
    # Systematic sampling: sort the recordings by cell, and take them at even intervals from a random start.
    order = np.lexsort((rng.random(count), cells[first_rows], target[first_rows]))
    held = np.empty(count, bool)
    held[order] = np.diff(np.floor(np.arange(count + 1) * share + rng.random())) > 0
    for lost_class in np.setdiff1d(target, target[~held[recording_of_row]]):
        held[recording_of_row[np.argmax(target == lost_class)]] = False
    return held[recording_of_row]


def hold_out_validation(
    target: np.ndarray, cells: np.ndarray, recordings: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    return hold_out(target, cells, recordings, min(VALIDATION_SHARE, MAX_VALIDATION_ROWS / len(target)), rng)
