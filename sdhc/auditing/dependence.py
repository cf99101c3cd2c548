"""How strongly the nuisance depends on the classes or on the modes, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from sdhc.data.correlation import mutual_information
from sdhc.discovery.projection import compact, members

DRAWS = 399
SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Dependence:
    """A mutual information in nats, less what chance alone gives."""

    value: float
    low: float
    high: float
    """With `low`, a 95% interval from resampling whole recordings."""
    p: float
    """The share of shuffles of the nuisance that gave as much."""
    chance: float
    """The least value that would be significant."""

    def __str__(self) -> str:
        if self == NO_MODES:
            return "0, as no class was found to have several modes"
        return f"{self.value:.3f} nats (95% interval {self.low:.3f} to {self.high:.3f})"


NO_MODES = Dependence(0.0, 0.0, 0.0, 1.0, 0.0)


def measure_dependence(
    labels: np.ndarray, nuisance: np.ndarray, given: np.ndarray, recordings: np.ndarray, rng: np.random.Generator
) -> Dependence:
    """I(labels; nuisance | given), with a permutation test and a Bayesian bootstrap's interval.

    Each label lies under one value of `given`. The rows of a recording are not independent, so they are shuffled and
    resampled together.
    """
    labels = compact(labels)
    given = compact(given)
    recordings = compact(recordings)
    label_count = labels.max() + 1
    if label_count == given.max() + 1:
        return NO_MODES
    given_of_label = np.zeros(label_count, int)
    given_of_label[labels] = given
    sum_labels_by_given = np.eye(given.max() + 1)[:, given_of_label]
    nuisance_count = int(nuisance.max()) + 1

    def information(nuisance: np.ndarray, weights: np.ndarray | None = None) -> float:
        counts = np.bincount(labels * nuisance_count + nuisance, weights, minlength=label_count * nuisance_count)
        table = counts.reshape(label_count, nuisance_count)
        return mutual_information(table) - mutual_information(sum_labels_by_given @ table)

    # A block is the rows that share `given`, the nuisance and a recording. Blocks are numbered by `given` first.
    block_codes = (given * nuisance_count + nuisance) * len(recordings) + recordings
    _, first_rows, block_of_row = np.unique(block_codes, return_index=True, return_inverse=True)
    block_nuisances_by_given = [nuisance[first_rows[blocks]] for blocks in members(given[first_rows])]

    def shuffled_nuisance() -> np.ndarray:
        return np.concatenate([rng.permutation(values) for values in block_nuisances_by_given])[block_of_row]

    def bootstrap_weights() -> np.ndarray:
        return rng.exponential(size=recordings.max() + 1)[recordings]

    observed = information(nuisance)
    shuffled = np.array([information(shuffled_nuisance()) for _ in range(DRAWS)])
    resampled = np.array([information(nuisance, bootstrap_weights()) for _ in range(DRAWS)])
    value = observed - shuffled.mean()
    low, high = (value + np.quantile(resampled - resampled.mean(), [0.025, 0.975])).clip(0).tolist()
    return Dependence(
        value=max(float(value), 0.0),
        low=low,
        high=high,
        p=(1 + int((shuffled >= observed - 1e-12).sum())) / (1 + DRAWS),
        chance=float(np.quantile(shuffled, 1 - SIGNIFICANCE) - shuffled.mean()),
    )
