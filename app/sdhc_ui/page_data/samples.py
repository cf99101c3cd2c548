"""The rows that a picture shows."""

from dataclasses import dataclass

import numpy as np
import torch

from sdhc.config import RunConfig
from sdhc.data.dataset import Dataset, Rows, Split
from sdhc.methods import METHODS
from sdhc.randomness import numpy_stream

SAMPLE_ROWS = 500


@dataclass(frozen=True)
class RowSample:
    split: Split
    index: np.ndarray
    """Row numbers in the split."""

    @property
    def rows(self) -> Rows:
        return self.split.rows.take(torch.as_tensor(self.index))


def sample_rows(data: Dataset, part: str = "train", count: int = SAMPLE_ROWS) -> RowSample:
    """A fixed sample of the training rows, or of one test's by its weights."""
    if part == "train":
        split = data.train
        weights = np.ones(len(split.rows))
    else:
        split = data.test
        weights = data.tests[part].numpy()
    # The smallest of exponential draws over weights are a weighted sample without replacement.
    draws = numpy_stream(0, "shown rows").exponential(size=len(weights))
    order = np.argsort(draws / np.maximum(weights, 1e-300))
    return RowSample(split, order[: min(count, np.count_nonzero(weights))])


def as_seen(config: RunConfig, rows: Rows) -> Rows:
    """Rows as a run reads them: the limit's have the nuisance taken out."""
    is_blind = config.method in METHODS and METHODS[config.method].blind
    return rows.under(0) if is_blind else rows
