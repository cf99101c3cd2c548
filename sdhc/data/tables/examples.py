"""What an audit takes, whether it came from a table, a recording or a folder of images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdhc.errors import InputError
from sdhc.readers.cells import listed, spell_distinctly
from sdhc.readers.labels import Labels, exact_labels
from sdhc.readers.limits import check_shape

MAX_CLASSES = 200
MAX_NUISANCE_VALUES = 200
MAX_UNBINNED = 12  # a nuisance of numbers or dates with more values than this is binned
BINS = 3
TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True)
class Examples:
    """Features and labels, one row an example.

    Args:
        x: Features in their own units, NaN where missing.
        recordings: Examples that share a number are not independent, and stay on one side of every split.
        split: TRAIN, VALIDATION or TEST for each example, where the user has made the split.
    """

    x: np.ndarray
    feature_names: tuple[str, ...]
    target: Labels
    nuisance: Labels
    recordings: np.ndarray
    target_name: str = "target"
    nuisance_name: str = "nuisance"
    split: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_shape(*self.x.shape)
        check_values("target", self.target_name, self.target.names)
        check_values("nuisance", self.nuisance_name, self.nuisance.names)

    def in_part(self, part: int) -> np.ndarray:
        """Which examples the user put in a part of the split. Without a split, all are for training."""
        return np.full(len(self.x), part == TRAIN) if self.split is None else self.split == part

    def take(self, rows: np.ndarray) -> "Examples":
        """Some of the examples, with their labels numbered as before."""
        return replace(
            self,
            x=self.x[rows],
            target=replace(self.target, codes=self.target.codes[rows]),
            nuisance=replace(self.nuisance, codes=self.nuisance.codes[rows]),
            recordings=np.unique(self.recordings[rows], return_inverse=True)[1],
            split=None if self.split is None else self.split[rows],
        )

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        target: ArrayLike,
        nuisance: ArrayLike,
        recordings: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> "Examples":
        """Examples from a feature matrix and one label of each kind for each of its rows."""
        x = np.asarray(x, dtype=float)
        if x.ndim != 2:
            raise InputError(f"Expected a matrix with one row of features for each example, not the shape {x.shape}.")
        names = tuple(feature_names or (f"feature {i + 1}" for i in range(x.shape[1])))
        return cls(
            np.where(np.isfinite(x), x, np.nan),
            names,
            label_array("target", target, len(x)),
            label_array("nuisance", nuisance, len(x)),
            np.arange(len(x)) if recordings is None else label_array("recording", recordings, len(x)).codes,
        )


def label_array(role: str, values: ArrayLike, rows: int) -> Labels:
    """One label for each row. A nuisance of many fractional numbers is binned; whole numbers are taken as codes."""
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(f"Expected one {role} for each of its rows ({rows:,}), not the shape {array.shape}.")
    column = pd.Series(array.ravel())
    labels = exact_labels(column)
    if (labels.codes < 0).any():
        raise InputError(f"The {role} is missing in {(labels.codes < 0).sum():,} rows. Fill it in or leave them out.")
    has_many_numbers = array.dtype.kind == "f" and len(labels.names) > MAX_UNBINNED
    if role == "nuisance" and has_many_numbers and (array % 1).any():
        return bin_evenly(column, BINS)
    return labels


def bin_evenly(values: pd.Series, bins: int) -> Labels:
    """Numbers or dates in bins of about as many rows each."""
    # Ranks, because the quantiles of a column that is mostly one value all coincide.
    ranks = values.rank(pct=True).to_numpy() - 0.5 / max(values.count(), 1)
    codes = pd.factorize(np.floor(ranks * bins), sort=True)[0]
    ends = values[codes >= 0].groupby(codes[codes >= 0]).agg(["min", "max"])
    written = spell_distinctly(pd.concat([ends["min"], ends["max"]]), digits=6)
    lows = written[: len(ends)]
    highs = written[len(ends) :]
    names = tuple(low if low == high else f"{low} to {high}" for low, high in zip(lows, highs, strict=True))
    return Labels(codes, names)


def check_values(role: str, column: str, values: Sequence[str]) -> None:
    """Refuse a target or a nuisance with too few or too many values."""
    limit = MAX_CLASSES if role == "target" else MAX_NUISANCE_VALUES
    if len(values) < 2:
        found = f"only the value {listed(values)}" if values else "no values"
        raise InputError(f"The {role} '{column}' has {found} in the rows that can be used. It needs two or more.")
    if len(values) > limit:
        raise InputError(
            f"The {role} '{column}' has {len(values):,} different values, and the limit is {limit}. "
            "Choose a column of categories, or merge its values into fewer."
        )
