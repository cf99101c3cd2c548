"""The columns that the user gave a role, as labels: the target, the nuisance, the recording and the split."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from sdhc.data.tables import screening
from sdhc.data.tables.examples import (
    BINS,
    MAX_NUISANCE_VALUES,
    MAX_UNBINNED,
    TEST,
    TRAIN,
    VALIDATION,
    bin_evenly,
    check_values,
)
from sdhc.errors import InputError
from sdhc.readers.cells import listed, loose_key
from sdhc.readers.dates import read_dates
from sdhc.readers.labels import Labels, recode
from sdhc.readers.table import Table

MIN_ROWS_OF_A_NUMBERED_CLASS = 5
SPLIT_COLUMN = "split"
SPLIT_NAMES = {
    **dict.fromkeys(["0", "train", "training"], TRAIN),
    **dict.fromkeys(["1", "val", "valid", "validation", "dev"], VALIDATION),
    **dict.fromkeys(["2", "test", "testing"], TEST),
}


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns.

    Args:
        target: The column to predict.
        nuisance: The column that predictions should not depend on.
        ignore: Columns to leave out.
        keep: Columns to use although they would be set aside, or a target whose many numbers are classes.
        recording: The recording or subject; its rows stay on one side of every split.
        window: Make one example of every so many consecutive rows.
        bins: Bins for a nuisance of numbers or dates; 0 keeps its values apart.
    """

    target: str
    nuisance: str
    ignore: str | Sequence[str] = ()
    keep: str | Sequence[str] = ()
    recording: str | None = None
    window: int | None = None
    bins: int | None = None

    def command(self, file: str, **more: object) -> str:
        """The `sdhc audit` command for these roles, with any further flags."""
        words = ["sdhc", "audit", f"./{file}" if file.startswith("-") else file]
        for flag, value in (asdict(self) | more).items():
            values = value if isinstance(value, tuple | list) else [value]
            words += [f"--{flag}={item}" for item in values if item is not None]
        return shlex.join(words)


def category_labels(table: Table, name: str, notes: list[str]) -> Labels:
    """A column whose every label matters, so that two which look alike need the user's word."""
    labels = table.labels(name)
    if labels.lookalikes:
        pairs = "; ".join(f"'{label}' and '{other}'" for label, other in labels.lookalikes[:5])
        raise InputError(
            f"In column '{name}', these similar spellings may be one label or two: {pairs}. "
            "Say whether they are distinct (--spellings distinct) or should merge (--spellings merge)."
        )
    if labels.merged:
        merged = "; ".join(f"'{other}' as '{label}'" for other, label in labels.merged[:5])
        notes.append(f"In '{name}', these spellings count as one label: {merged}.")
    return labels


def target_labels(table: Table, name: str, confirmed: bool, notes: list[str]) -> Labels:
    """The classes. Measurements are refused, unless the user has `confirmed` that the numbers are classes."""
    labels = table.labels(name)
    count = len(labels.names)
    nearly_unique = count > max(screening.MAX_CATEGORY_VALUES, len(table) / 3)
    if not nearly_unique:
        check_values("target", name, labels.names)
    holds_measurements = (
        table.kinds[name] == "number" and count > screening.MAX_CATEGORY_VALUES and not _are_class_numbers(labels)
    )
    if nearly_unique or (holds_measurements and not confirmed):
        override = "" if nearly_unique else f" If each value really is a class, keep the column (--keep '{name}')."
        raise InputError(
            f"The target '{name}' has {count:,} different values in {len(table):,} rows, so it is no "
            f"set of classes. Choose a column of categories, or cut this one into classes first.{override}"
        )
    return category_labels(table, name, notes)


def _are_class_numbers(labels: Labels) -> bool:
    """Whether the labels count up from 0 or 1 without a gap or a thin tail, as class numbers do."""
    counting = [tuple(range(first, first + len(labels.names))) for first in (0, 1)]
    smallest_class = int(np.bincount(labels.codes[labels.codes >= 0]).min())
    return labels.values in counting and smallest_class >= MIN_ROWS_OF_A_NUMBERED_CLASS


def nuisance_labels(table: Table, name: str, bins: int | None, notes: list[str]) -> Labels:
    """The nuisance's own values, or bins with about as many rows in each."""
    if bins is not None and (bins == 1 or not 0 <= bins <= MAX_NUISANCE_VALUES):
        raise InputError(f"The number of bins must be 0, or from 2 to {MAX_NUISANCE_VALUES}, not {bins}.")
    kind = table.kinds[name]
    if bins and kind not in ("number", "date"):
        raise InputError(f"Only numbers and dates can be binned, and '{name}' holds text. Leave the bins out.")
    if bins is None and kind in ("number", "date") and not screening.named_as_identifier(name):
        bins = BINS if len(table.labels(name).names) > MAX_UNBINNED else 0
    if not bins:
        return category_labels(table, name, notes)
    if kind == "number":
        table.check_numbers(name, np.arange(len(table)))
        values = pd.Series(table.numbers(name))
    else:
        values = read_dates(table.cells[name], name)
    labels = bin_evenly(values, bins)
    notes.append(f"'{name}' was cut into the bins {listed(labels.names)}. With --bins 0 its values stay apart.")
    return labels


def given_split(table: Table, name: str) -> np.ndarray | None:
    """Each row's part of the user's own split, or -1; None if the column is about something else."""
    labels = table.labels(name)
    parts = [SPLIT_NAMES.get(loose_key(label).removesuffix(".0")) for label in labels.names]
    if TRAIN not in parts or (None in parts and table.kinds[name] == "number"):
        return None
    return recode(labels.codes, [-1 if part is None else part for part in parts])
