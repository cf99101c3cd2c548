"""A data set from arrays that are already split: sensor folds, users' tables and the estimator's input."""

from collections.abc import Sequence

import numpy as np
import torch

from sdhc.data.dataset import Attribute, Dataset, Rows, Split
from sdhc.errors import InputError


def from_arrays(
    x: np.ndarray,
    labels: np.ndarray,
    names: Sequence[tuple[str, Sequence[str]]],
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
    if min(len(train) - 1, len(validation), len(test)) < 1:
        raise InputError("There are too few rows to train, validate and test on. Supply more rows.")
    attributes = tuple(
        Attribute(name, tuple(values), scored=at == 0, multimodal=at == 0) for at, (name, values) in enumerate(names)
    )
    parts = [Split(rows.take(torch.as_tensor(index))) for index in (train, validation, test)]
    return Dataset(attributes, parts[0], parts[1], parts[2], {"accuracy": torch.ones(len(test)).double()})
