"""How a table becomes features. It is stored with the model as JSON, so prediction repeats it exactly."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from sdhc.data.tables import windows
from sdhc.data.tables.cells import MAYBE_MISSING, key, read_labels
from sdhc.data.tables.limits import MAX_ROWS, check_shape
from sdhc.data.tables.table import Table, listed
from sdhc.errors import InputError

MAX_LEVELS = 30  # the commonest labels of a text column get a feature each


class Column(BaseModel):
    """A column of numbers, or of text if it has levels."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    levels: tuple[str, ...] | None = None  # labels that have a 0-or-1 feature
    usual: str | None = None  # of exactly two labels, the one that needs no feature

    @classmethod
    def fit(cls, table: Table, name: str, rows: np.ndarray) -> "Column":
        if table.kinds[name] == "number":
            return cls(name=name)
        labels = table.labels(name)
        labels = labels.select(rows[labels.codes[rows] >= 0])
        counts = np.bincount(labels.codes)
        commonest = np.argsort(-counts, kind="stable")
        if len(counts) == 2 and counts.sum() == len(rows):
            return cls(name=name, levels=(labels.names[commonest[1]],), usual=labels.names[commonest[0]])
        return cls(name=name, levels=tuple(labels.names[code] for code in np.sort(commonest[:MAX_LEVELS])))

    def feature_names(self, windowed: bool) -> list[str]:
        if self.levels is not None:
            return [f"{self.name} = {level}" for level in self.levels]
        return [f"{self.name} ({statistic})" for statistic in windows.STATISTICS] if windowed else [self.name]

    def features(self, table: Table, spans: np.ndarray, notes: list[str]) -> np.ndarray:
        """This column's features for each row of `spans`, which lists the table's rows in each example."""
        name = table.find(self.name)
        if self.levels is None:
            if table.kinds[name] != "number" and not MAYBE_MISSING.issuperset(map(key, table.labels(name).names)):
                raise InputError(
                    f"Column '{name}' should hold numbers, but it has {listed(table.labels(name).names, 3)}."
                )
            values = table.numbers(name)[spans].clip(-1e100, 1e100)  # so that squares stay finite
            if missing := np.isnan(values).sum():
                notes.append(f"'{name}' has no value in {missing:,} of {values.size:,} cells; these are estimated.")
            return windows.describe(values) if spans.shape[1] > 1 else values
        labels = read_labels(table.cells[name])
        codes = {key(label): code for code, label in enumerate(labels.names)}
        known = {key(label) for label in (*self.levels, self.usual or "")} | MAYBE_MISSING
        seen = labels.codes[spans]
        if others := [
            labels.names[code] for code in np.unique(seen[seen >= 0]) if key(labels.names[code]) not in known
        ]:
            notes.append(f"In '{name}', these rare or new labels have no feature of their own: {listed(others, 5)}.")
        return np.stack([(seen == codes.get(key(level), -2)).mean(axis=1) for level in self.levels], axis=1)


class Recipe(BaseModel):
    """The columns that a model reads, and the windows that it cuts."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    columns: tuple[Column, ...] = Field(min_length=1)
    window: int | None = Field(default=None, ge=windows.MIN_WINDOW, le=MAX_ROWS)
    recording: str | None = None

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.feature_names(self.window is not None))

    def features(self, table: Table, spans: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The features of the examples whose rows are in `spans`, and notes on missing and unknown values."""
        if absent := [column.name for column in self.columns if table.get(column.name) is None]:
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
        recording = table.get(self.recording) if self.recording else None
        codes = table.labels(recording).codes if recording else np.zeros(len(table), int)
        spans, _ = windows.cut(windows.stretches(codes), self.window, cover=True)
        if not len(spans):
            raise InputError(f"The model reads windows of {self.window} rows, and no recording here is that long.")
        return spans


def example_of_rows(spans: np.ndarray, rows: int) -> np.ndarray:
    """For each row of a table, the first example that holds it, or -1."""
    owner = np.full(rows, -1)
    held, first = np.unique(spans, return_index=True)
    owner[held] = first // spans.shape[1]
    return owner
