"""How strongly the nuisance is tied to the classes or to the modes, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from sdhc.data.correlation import mutual_information
from sdhc.discovery.projection import compact, members

DRAWS = 399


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
    """What one shuffle in a hundred exceeds: less than this cannot be seen."""

    def __str__(self) -> str:
        if self == NO_MODES:
            return "0, as no class was found to have several modes"
        return f"{self.value:.3f} nats (95% interval {self.low:.3f} to {self.high:.3f})"


NO_MODES = Dependence(0.0, 0.0, 0.0, 1.0, 0.0)


def measure(
    labels: np.ndarray, nuisance: np.ndarray, given: np.ndarray, recordings: np.ndarray, rng: np.random.Generator
) -> Dependence:
    """I(labels; nuisance | given), where each label lies under one value of `given`.

    The rows of a group are not independent, so they are shuffled and resampled together.
    """
    labels = compact(labels)
    given = compact(given)
    recordings = compact(recordings)
    values = int(nuisance.max()) + 1
    owner = np.zeros(labels.max() + 1, int)
    owner[labels] = given
    if len(owner) == given.max() + 1:
        return NO_MODES
    under = np.eye(given.max() + 1)[:, owner]

    def information(nuisance: np.ndarray, weights: np.ndarray | None = None) -> float:
        table = np.bincount(labels * values + nuisance, weights, len(owner) * values).reshape(-1, values)
        return mutual_information(table) - mutual_information(under @ table)

    # Blocks are numbered by `given` first, so each of its values has one stretch of them to shuffle.
    _, first, block = np.unique((given * values + nuisance) * len(recordings) + recordings, True, True)
    stretches = [nuisance[first[blocks]] for blocks in members(given[first])]
    seen = information(nuisance)
    count = recordings.max() + 1
    shuffled = np.array([information(np.concatenate([*map(rng.permutation, stretches)])[block]) for _ in range(DRAWS)])
    resampled = np.array([information(nuisance, rng.exponential(size=count)[recordings]) for _ in range(DRAWS)])
    value = seen - shuffled.mean()
    low, high = (value + np.quantile(resampled - resampled.mean(), [0.025, 0.975])).clip(0).tolist()
    p = (1 + int((shuffled >= seen - 1e-12).sum())) / (1 + DRAWS)
    return Dependence(max(float(value), 0.0), low, high, p, float(np.quantile(shuffled, 0.99) - shuffled.mean()))
