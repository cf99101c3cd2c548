"""A data set from arrays that are already split: sensor folds, users' tables and the estimator's input."""

from collections.abc import Sequence

import numpy as np
import torch

from sdhc.data.dataset import TARGET, Attribute, Dataset, Rows, Split
from sdhc.errors import InputError

Names = Sequence[tuple[str, Sequence[str]]]
"""Each attribute's name, and the names of its values."""


def from_arrays(
    x: np.ndarray,
    labels: np.ndarray,
    names: Names,
    train: np.ndarray,
    validation: np.ndarray,
    test: np.ndarray,
) -> Dataset:
    """A data set with unknown modes and one plain test, named "accuracy".

    Args:
        x: Inputs, shape (rows, ...).
        labels: Codes of the target and then each nuisance, shape (rows, attributes).
        names: Each attribute's name and the names of its values.
        train: Row numbers.
        validation: Row numbers.
        test: Row numbers.
    """
    rows = Rows(torch.as_tensor(x, dtype=torch.float32), torch.as_tensor(labels, dtype=torch.long))
    if not rows.stored.isfinite().all():
        raise InputError("The inputs hold missing or infinite values. Fill or remove them first.")
    return from_rows(rows, names, train, validation, test)


def from_rows(
    rows: Rows, names: Names, train: np.ndarray, validation: np.ndarray, test: np.ndarray, notes: tuple[str, ...] = ()
) -> Dataset:
    """As `from_arrays`, for inputs and labels that are already `Rows`."""
    if len(train) < 2 or len(validation) < 1 or len(test) < 1:
        raise InputError("There are too few rows to train, validate and test on. Supply more rows.")
    attributes = tuple(
        Attribute(name, tuple(values), scored=index == TARGET, multimodal=index == TARGET)
        for index, (name, values) in enumerate(names)
    )

    def split(row_numbers: np.ndarray) -> Split:
        return Split(rows.take(torch.as_tensor(row_numbers)))

    tests = {"accuracy": torch.ones(len(test)).double()}
    return Dataset(attributes, split(train), split(validation), split(test), tests, notes=notes)
