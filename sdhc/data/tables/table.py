"""A table whose columns have been told apart as numbers, dates and text."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from sdhc.data.tables import cells as cell
from sdhc.data.tables.limits import check_shape
from sdhc.errors import InputError

Kind = Literal["number", "date", "text", "empty"]
NUMBER_SHARE = 0.8  # a column with at least this share of numbers among its filled cells is a column of numbers
SAMPLE = 1000  # cells looked at to tell a column's kind


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names, quoted, for a message."""
    quoted = [f"'{str(name)[:60]}'" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def rows_named(numbers: pd.Index) -> str:
    """Such as 'row 5' or '3 rows (5, 9, 12)'."""
    first = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
    return f"row {first}" if len(numbers) == 1 else f"{len(numbers):,} rows ({first})"


@dataclass
class Table:
    """Rows as they were read, and what each column holds.

    Args:
        cells: The rows. A file's rows are indexed by their number in it.
        notes: What was done in reading that the user should know.
        separator: That of a text file.
        decimal: The decimal mark, where the user named it.
    """

    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    kinds: dict[str, Kind] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        check_shape(*self.cells.shape)
        if self.cells.empty:
            raise InputError("The table has no rows of data. It needs a header, then one row for each example.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not '{self.decimal}'.")
        self.cells = self.cells.set_axis(self._distinct_names(), axis=1)
        self._keys = {cell.key(name): name for name in self.cells}
        self._numbers: dict[str, np.ndarray] = {}
        self.kinds = {name: _kind(self.cells[name]) for name in self.cells}
        numeric = [name for name, kind in self.kinds.items() if kind == "number"]
        read = {name: cell.read_numbers(self._text(name)) for name in numeric if not _is_numeric(self.cells[name])}
        self._marks = frozenset().union(*(numbers.marks for numbers in read.values()))
        self._missing = cell.MISSING.union(*(numbers.markers - {"none"} for numbers in read.values()))
        self._restyled = [name for name, numbers in read.items() if not numbers.plain]
        for name in numeric:
            self._numbers[name] = self._settle(name, read.pop(name, None))

    def __len__(self) -> int:
        return len(self.cells)

    def get(self, name: object) -> str | None:
        """The column of this name, whatever its letter case or padding, if there is one."""
        return name if isinstance(name, str) and name in self.kinds else self._keys.get(cell.key(str(name)))

    def find(self, name: object) -> str:
        found = self.get(name)
        if found is None:
            close = difflib.get_close_matches(cell.key(str(name)), self._keys, n=1)
            hint = f"Did you mean '{self._keys[close[0]]}'? " if close else ""
            raise InputError(f"There is no column '{name}'. {hint}The columns are {listed(self.kinds, 20)}.")
        return found

    def numbers(self, name: str) -> np.ndarray:
        """A column as numbers, NaN where it has none."""
        if name not in self._numbers:
            read = None if _is_numeric(self.cells[name]) else cell.read_numbers(self._text(name))
            self._numbers[name] = self._settle(name, read)
        return self._numbers[name]

    def labels(self, name: str) -> cell.Labels:
        """A column as categories. 'NA' or '-' is missing only if the table writes missing numbers that way."""
        column = self.cells[name]
        if self.kinds[name] == "number" and not pd.api.types.is_integer_dtype(column):
            values = self.numbers(name)
            # Grades such as 1, 2, 3a stay text, and so do serial numbers too long for a float.
            if np.nanmax(np.abs(values), initial=0) < 1e15:
                words = _as_text(column[np.isnan(values)]).str.strip().str.lower()
                if words.isin(cell.MISSING | cell.MAYBE_MISSING | {"inf", "-inf"}).all():
                    return cell.read_labels(pd.Series(values))
        return cell.read_labels(self._text(name) if column.dtype == object else column, self._missing)

    def typed(self, rows: int, columns: int) -> pd.DataFrame:
        """The first rows and columns, with numbers as they were understood."""
        head = self.cells.iloc[:rows, :columns]
        shown = {
            name: self._numbers[name][:rows] if name in self._numbers else _as_text(head[name]).array for name in head
        }
        return pd.DataFrame(shown, head.index)

    def summary(self, columns: int | None = None) -> pd.DataFrame:
        """One row for each of the first columns: how it was read."""
        rows: list[tuple[object, ...]] = []
        for name, kind in list(self.kinds.items())[:columns]:
            if kind == "number":
                values = self.numbers(name)
                rows.append((name, kind, np.isnan(values).sum(), len(np.unique(values[~np.isnan(values)]))))
            else:
                labels = self.labels(name)
                rows.append((name, kind, (labels.codes < 0).sum(), len(labels.names)))
        return pd.DataFrame(rows, columns=["column", "read as", "missing", "distinct values"])

    def export(self, added: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """The cells, with further columns under names that are free. Numbers in other styles become plain."""
        frame = self.cells.copy(deep=False)
        for name in self._restyled:
            values = self.numbers(name)
            odd = ~np.isnan(values) & (pd.to_numeric(self._text(name), errors="coerce") != values).to_numpy()
            frame[name] = frame[name].astype(object).mask(odd, values)
        for name, column in added.items():
            while name in frame:
                name = f"sdhc {name}"
            frame[name] = column
        return frame

    def rows_named(self, mask: np.ndarray) -> str:
        return rows_named(self.cells.index[mask])

    def _text(self, name: str) -> pd.Series:
        return _as_text(self.cells[name])

    def _distinct_names(self) -> list[str]:
        names: dict[str, None] = {}
        for position, given in enumerate(self.cells.columns, start=1):
            name = " ".join(cell.spell(given).split()) or f"column {position}"
            if name in names:
                self.notes.append(f"A second column named '{name}' is called '{name} ({position})' here.")
            while name in names:
                name = f"{name} ({position})"
            names[name] = None
        return list(names)

    def _settle(self, name: str, read: cell.Numbers | None) -> np.ndarray:
        """A column's finite values, with a note of the cells that have none."""
        if read is None:
            values, bad = self.cells[name].to_numpy(float, na_value=np.nan), np.zeros(len(self), bool)
        else:
            values, bad = (read.with_comma if self._mark(name, read) == "," else read.with_point), read.unreadable
        bad = bad | np.isinf(values)
        if bad.any():
            self.notes.append(
                f"Column '{name}' holds numbers, but not in {self.rows_named(bad)}: "
                f"{listed(self.cells[name][bad].unique(), 3)}. Among numbers, such cells count as missing."
            )
        return np.where(bad, np.nan, values)

    def _mark(self, name: str, read: cell.Numbers) -> str:
        """The decimal mark that settles a cell such as 1,234: the user's, else the column's, else the table's."""
        if self.decimal or not len(read.doubtful):
            return self.decimal or "."
        marks = read.marks or self._marks
        if len(marks) == 1:
            return next(iter(marks))
        row = read.doubtful[0]
        text = str(self.cells[name].iloc[row])
        if not marks and (self.separator == "," or (self.separator != ";" and "," not in text)):
            return "."
        raise InputError(
            f"In column '{name}', row {self.cells.index[row]}, '{text}' may have a decimal mark or a thousands "
            "separator. Name the decimal mark (--decimal . or --decimal ,)."
        )


def split_names(table: Table, names: str | Sequence[str]) -> list[str]:
    """The columns in 'a,b' or ['a', 'b']. A name with a comma in it is found whole."""
    found: list[str] = []
    for entry in [names] if isinstance(names, str) else names:
        parts = [entry] if table.get(entry) else [part for part in str(entry).split(",") if part.strip()]
        found += map(table.find, parts)
    return found


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(column)


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = column.map(cell.spell, na_action="ignore")
    return column.astype("str").fillna("")


def _kind(column: pd.Series) -> Kind:
    filled = column.dropna()
    if _is_numeric(column) or pd.api.types.is_datetime64_any_dtype(column):
        return "empty" if filled.empty else "number" if _is_numeric(column) else "date"
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return "empty" if filled.empty else "text"
    for step in (len(filled) // SAMPLE + 1, 1):  # a sparse column may have nothing in a sample
        text = _as_text(filled.iloc[::step]).str.strip().str.lower()
        words = text[~text.isin(cell.MISSING | cell.MAYBE_MISSING)]
        if len(words):
            if cell.read_numbers(words).unreadable.mean() <= 1 - NUMBER_SHARE:
                return "number"
            return "date" if words.str.fullmatch(cell.DATE).mean() >= NUMBER_SHARE else "text"
    return "empty" if text.isin(cell.MISSING).all() else "text"
