"""What an audit takes, whether it came from a table, a recording or a folder of images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdhc.data.tables.cells import Labels, read_labels
from sdhc.data.tables.limits import MAX_CLASSES, MAX_NUISANCE_VALUES, check_shape
from sdhc.data.tables.table import listed
from sdhc.errors import InputError


@dataclass(frozen=True)
class Examples:
    """Features and labels, one row an example.

    Args:
        x: Features in their own units, NaN where missing.
        groups: Examples that share a number are not independent, and stay on one side of every split.
    """

    x: np.ndarray
    feature_names: tuple[str, ...]
    target: Labels
    nuisance: Labels
    groups: np.ndarray
    target_name: str = "target"
    nuisance_name: str = "nuisance"

    def __post_init__(self) -> None:
        check_shape(*self.x.shape)
        check_values("target", self.target_name, self.target.names)
        check_values("nuisance", self.nuisance_name, self.nuisance.names)

    @classmethod
    def from_arrays(
        cls,
        x: ArrayLike,
        target: ArrayLike,
        nuisance: ArrayLike,
        groups: ArrayLike | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> "Examples":
        """Examples from a feature matrix and one label of each kind for each of its rows."""
        x = np.asarray(x, dtype=float)
        columns = [np.asarray(column) for column in (target, nuisance, range(len(x)) if groups is None else groups)]
        if x.ndim != 2 or any(column.shape != x.shape[:1] for column in columns):
            raise InputError("Expected a matrix of features, and one target and one nuisance for each of its rows.")
        labels = [read_labels(pd.Series(column), missing=frozenset()) for column in columns]
        if any((column.codes < 0).any() for column in labels):
            raise InputError("Some labels are missing. Fill them in or leave those rows out.")
        names = tuple(feature_names or (f"feature {i + 1}" for i in range(x.shape[1])))
        return cls(np.where(np.isfinite(x), x, np.nan), names, labels[0], labels[1], labels[2].codes)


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
