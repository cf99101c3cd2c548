"""How a table becomes features. It is stored with the model as JSON, so prediction repeats it exactly."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from sdhc.data.tables import windows
from sdhc.data.tables.screening import MAX_MAGNITUDE
from sdhc.errors import InputError
from sdhc.readers.cells import MISSING_AMONG_NUMBERS, listed, loose_key
from sdhc.readers.labels import match_labels
from sdhc.readers.limits import MAX_ROWS, check_shape
from sdhc.readers.options import Dialect
from sdhc.readers.table import Table

MAX_LEVELS = 30
"""The commonest labels of a text column get a feature each."""
FAR_OUTSIDE = 0.5
"""A value is flagged if it lies beyond the training range by this share of the range's width."""


class Column(BaseModel):
    """A column of numbers, or of text if it has levels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    levels: tuple[str, ...] | None = None
    """The labels that have a 0-or-1 feature."""
    usual: str | None = None
    """Of exactly two labels, the one that needs no feature."""
    unit: str | None = None
    """Empty if the numbers had none, and None if the model does not know."""
    extent: tuple[float, float] | None = None
    """The least and the greatest number in training."""

    @classmethod
    def fit(cls, table: Table, name: str, rows: np.ndarray) -> "Column":
        if table.kinds[name] == "number":
            values = table.numbers(name)[rows]
            extent = None if np.isnan(values).all() else (np.nanmin(values), np.nanmax(values))
            return cls(name=name, unit=table.unit(name), extent=extent)
        labels = table.labels(name)
        labels = labels.select(rows[labels.codes[rows] >= 0])
        counts = np.bincount(labels.codes)
        commonest = np.argsort(-counts, kind="stable")
        has_no_gaps = counts.sum() == len(rows)
        if len(counts) == 2 and has_no_gaps:
            usual, rarer = (labels.names[code] for code in commonest)
            return cls(name=name, levels=(rarer,), usual=usual)
        level_codes = np.sort(commonest[:MAX_LEVELS])
        return cls(name=name, levels=tuple(labels.names[code] for code in level_codes))

    def feature_names(self, windowed: bool) -> list[str]:
        if self.levels is not None:
            return [f"{self.name} = {level}" for level in self.levels]
        return [f"{self.name} ({statistic})" for statistic in windows.STATISTICS] if windowed else [self.name]

    def features(self, table: Table, spans: np.ndarray, notes: list[str]) -> np.ndarray:
        """This column's features for each row of `spans`, which lists the table's rows in each example."""
        if self.levels is not None:
            return self._level_shares(self.levels, table, spans, notes)
        name = table.find(self.name)
        self._check_numbers(table, name, spans.ravel())
        values = table.numbers(name)[spans].clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
        missing = np.isnan(values).sum()
        if missing:
            notes.append(f"'{name}' has no value in {missing:,} of {values.size:,} cells; these are estimated.")
        return windows.describe(values) if spans.shape[1] > 1 else values

    def far_outside(self, table: Table) -> np.ndarray:
        """Which of a table's rows lie far outside this column's training range."""
        if self.extent is None:
            return np.zeros(len(table), bool)
        low, high = self.extent
        margin = FAR_OUTSIDE * (high - low)
        values = table.numbers(table.find(self.name))
        return (values < low - margin) | (values > high + margin)

    def _check_numbers(self, table: Table, name: str, rows: np.ndarray) -> None:
        table.check_numbers(name, rows)
        if table.kinds[name] != "number":
            words = table.labels(name).names
            if not MISSING_AMONG_NUMBERS.issuperset(map(loose_key, words)):
                raise InputError(f"Column '{name}' should hold numbers, but it has {listed(words, 3)}.")
            return
        unit = table.unit(name)
        if self.unit is None or self.unit == unit:
            return
        # Bare numbers are taken to be in the model's unit. Only for per cent could they be 12 as well as 0.12.
        if unit or self.unit == "%":
            here, trained = (f"in '{symbol}'" if symbol else "without a unit" for symbol in (unit, self.unit))
            raise InputError(
                f"Column '{name}' is written {here}, but the model was trained on values {trained}. "
                "Convert them, and write them as in the audited table."
            )

    def _level_shares(self, levels: tuple[str, ...], table: Table, spans: np.ndarray, notes: list[str]) -> np.ndarray:
        """For each example and level, the share of its rows that have that level."""
        name = table.find(self.name)
        known = levels if self.usual is None else (*levels, self.usual)
        labels = table.labels(name, known)
        matches = match_labels(labels.names, known)
        codes = labels.codes[spans]
        unmatched = [labels.names[code] for code in np.unique(codes[codes >= 0]) if labels.names[code] not in matches]
        unknown = [label for label in unmatched if loose_key(label) not in MISSING_AMONG_NUMBERS]
        if unknown:
            notes.append(f"In '{name}', these rare or new labels have no feature of their own: {listed(unknown, 5)}.")
        # The last entry serves the code -1, of a missing label.
        level_of_label = np.array([*(matches.get(label) for label in labels.names), None], object)
        return np.stack([(level_of_label == level)[codes].mean(axis=1) for level in levels], axis=1)


class Featurizer(BaseModel):
    """The columns that a model reads, and the windows that it cuts."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...] = Field(min_length=1)
    window: int | None = Field(default=None, ge=windows.MIN_WINDOW, le=MAX_ROWS)
    recording: str | None = None
    dialect: Dialect | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.feature_names(self.window is not None))

    def features(self, table: Table, spans: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The features of the examples whose rows are in `spans`, and notes on missing and unknown values."""
        absent = [column.name for column in self.columns if table.get(column.name) is None]
        if absent:
            raise InputError(
                f"The model needs the columns {listed(absent)}, and this table has {listed(table.kinds)}. "
                "Name the columns as in the audited table."
            )
        check_shape(len(spans), len(self.feature_names))
        notes: list[str] = []
        return np.hstack([column.features(table, spans, notes) for column in self.columns]), notes

    def spans(self, table: Table) -> np.ndarray:
        """The rows of each example of a table without labels."""
        if self.window is None:
            return np.arange(len(table))[:, None]
        stretches = windows.stretches(self._recordings(table))
        spans = windows.cut(stretches, self.window, cover=True).rows
        if not len(spans):
            raise InputError(f"The model reads windows of {self.window} rows, and no recording here is that long.")
        return spans

    def _recordings(self, table: Table) -> np.ndarray:
        if self.recording is None:
            return np.zeros(len(table), int)
        name = table.get(self.recording)
        if name is None:
            raise InputError(
                f"The model cuts its windows within each '{self.recording}', and this table has no such column. "
                "Add it, with one value throughout if all the rows are one recording."
            )
        return table.labels(name).codes


def example_of_rows(spans: np.ndarray, rows: int) -> np.ndarray:
    """For each row of a table, the first example that holds it, or -1."""
    example = np.full(rows, -1)
    used_rows, first_position = np.unique(spans, return_index=True)
    example[used_rows] = first_position // spans.shape[1]
    return example
