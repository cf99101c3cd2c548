"""The scores that the paper prints, from assets/published.csv."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from sdhc.paths import ASSETS


class PublishedScore(NamedTuple):
    mean: float
    std: float


@cache
def published() -> dict[tuple[str, str, str, str], PublishedScore]:
    """By entry name, data set, condition label and score."""
    rows = pd.read_csv(ASSETS / "published.csv").itertuples()
    return {(row.entry, row.data, row.arm, row.score): PublishedScore(row.mean, row.std) for row in rows}
