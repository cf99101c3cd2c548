"""A table's cells as they were written, and what each column holds: numbers, dates or text."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from sdhc.errors import InputError
from sdhc.readers.cells import MISSING, MISSING_AMONG_NUMBERS, as_text, listed, loose_key, rows_named, spell
from sdhc.readers.dates import holds_serial_dates, is_date
from sdhc.readers.labels import Labels, exact_labels, written_labels
from sdhc.readers.limits import check_shape
from sdhc.readers.numbers import Numbers, is_numeric, read_numbers
from sdhc.readers.options import Dialect, ReadOptions

Kind = Literal["number", "date", "text", "empty"]
MIN_SHARE_OF_KIND = 0.8
"""A column holds numbers, or dates, if this share of its filled cells do."""
KIND_SAMPLE = 1000
MAX_SHARE_OF_TYPOS = 0.005
"""More unreadable numbers than this are a way of writing that the user must explain."""
MAX_GRADES = 20
"""A column of at most this many values, such as 0, 1, 2 and 3+, can be read as categories without loss."""


class Table:
    """Rows with named columns.

    Args:
        cells: The rows, which are never changed.
        options: What the user said of the file.
        notes: What was done in reading that the user should know.
        row_numbers: Where each row is in its file. Without them the cells are a program's, and labels are exact.
        separator: That of a text file.
        units: Each column's, from a row of units under the header.
    """

    def __init__(
        self,
        cells: pd.DataFrame,
        options: ReadOptions | None = None,
        notes: Sequence[str] = (),
        row_numbers: pd.Index | None = None,
        separator: str | None = None,
        units: Sequence[str] = (),
    ) -> None:
        check_shape(*cells.shape)
        if cells.empty:
            raise InputError("The table has no rows of data. It needs a header, then one row for each example.")
        self.options = options or ReadOptions()
        self.notes = list(notes)
        self.row_numbers = row_numbers
        self.separator = separator
        self._header = cells.columns
        self.cells = cells.set_axis(self._distinct_names(), axis=1)
        self._header_units = dict(zip(self.cells, units, strict=False))
        self._name_by_key = {_name_key(name): name for name in self.cells}
        self.kinds = {name: _kind(column) for name, column in self.cells.items()}
        self._numbers = {name: read_numbers(self.cells[name]) for name in self.cells if self.kinds[name] == "number"}
        for name, parsed in self._numbers.items():
            if holds_serial_dates(name, parsed.with_point):
                self.kinds[name] = "date"
        # How the file writes a missing number shows how it writes a missing label. "None" is too common a label.
        self._missing_words = MISSING.union(*(parsed.missing_words - {"none"} for parsed in self._numbers.values()))
        self._decimal_marks = self._find_decimal_marks()
        for name in self._numbers:
            self._check_for_words(name)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def dialect(self) -> Dialect:
        """What a model should remember of how this table was written."""
        return Dialect(self.separator, self._decimal_mark(), self.options.encoding)

    def get(self, name: object) -> str | None:
        """The column of this name, whatever its letter case, padding or underscores, if there is one."""
        return name if isinstance(name, str) and name in self.kinds else self._name_by_key.get(_name_key(name))

    def find(self, name: object) -> str:
        found = self.get(name)
        if found is None:
            close = difflib.get_close_matches(_name_key(name), self._name_by_key, n=1)
            hint = f"Did you mean '{self._name_by_key[close[0]]}'? " if close else ""
            raise InputError(f"There is no column '{name}'. {hint}The columns are {listed(self.kinds, 20)}.")
        return found

    def find_all(self, names: str | Sequence[str]) -> list[str]:
        """The columns in 'a,b' or ['a', 'b']. A name with a comma in it is found whole."""
        found: list[str] = []
        for entry in [names] if isinstance(names, str) else names:
            parts = [entry] if self.get(entry) else [part for part in str(entry).split(",") if part.strip()]
            found += map(self.find, parts)
        return found

    def numbers(self, name: str) -> np.ndarray:
        """A column as numbers, NaN where a cell gives none for sure. Call `check_numbers` before relying on it."""
        parsed = self._parse_numbers(name)
        values = parsed.with_comma if self._reads_with_comma(name) else parsed.with_point
        return np.where(np.isfinite(values) & ~parsed.bounded & ~parsed.in_other_unit, values, np.nan)

    def check_numbers(self, name: str, rows: np.ndarray) -> None:
        """Refuse a column whose cells in these rows hold something that `numbers` would lose."""
        parsed = self._parse_numbers(name)
        usual = f"'{parsed.unit}'" if parsed.unit else "no unit"
        for faulty, fault, fix in (
            (parsed.bounded, "a limit and not a value", "Write a number in each such cell, or leave it empty"),
            (parsed.in_other_unit, f"in another unit than the rest, which have {usual}", "Write all in one unit"),
            (self._garbled(name), "no number that can be read", "Correct each such cell, or leave it empty"),
        ):
            faulty_rows = rows[faulty[rows]]
            if len(faulty_rows):
                example = listed(self.cells[name].iloc[faulty_rows[:1]])
                raise InputError(
                    f"In column '{name}', {self.rows_named(faulty_rows)}, {example} is {fault}. "
                    f"{fix}. An audit can also ignore the column (--ignore)."
                )

    def unit(self, name: str) -> str:
        """The unit, currency or per cent sign of a column's numbers; empty if the file gives none."""
        return self._parse_numbers(name).unit or self._header_units.get(name, "").strip("-–()[] ")

    def labels(self, name: str, known: Sequence[str] = ()) -> Labels:
        """A column as categories. 'NA' or '-' is missing only if the file writes missing numbers that way.

        A model's `known` labels are never missing, and never a typo for another, however rare they are here.
        """
        column = self.cells[name]
        if is_numeric(column) or pd.api.types.is_bool_dtype(column):
            return exact_labels(column.mask(column.isin([np.inf, -np.inf])))
        if self.row_numbers is None:
            return exact_labels(column.mask(as_text(column) == ""))
        spellings = "distinct" if known else self.options.spellings
        missing = MISSING | MISSING_AMONG_NUMBERS if self.kinds[name] == "number" else self._missing_words
        missing -= {loose_key(label) for label in known}
        if self.kinds[name] != "number":
            return written_labels(as_text(column), missing, spellings)
        # The decimal mark hardly matters to which labels look alike, so it is not asked for.
        parsed = self._parse_numbers(name)
        values = np.where(parsed.bounded | parsed.in_other_unit, np.nan, parsed.with_point)
        return written_labels(as_text(column), missing, spellings, values)

    def preview(self, rows: int, columns: int) -> pd.DataFrame:
        """The first rows and columns, with numbers as they were understood."""
        head = self.cells.iloc[:rows, :columns]
        shown = {
            name: self.numbers(name)[:rows] if self.kinds[name] == "number" else as_text(head[name]).array
            for name in head
        }
        return pd.DataFrame(shown, self._row_labels[:rows])

    def summary(self, columns: int | None = None) -> pd.DataFrame:
        """One row for each of the first columns: how it was read."""
        rows = []
        for name, kind in list(self.kinds.items())[:columns]:
            codes = pd.factorize(self.numbers(name))[0] if kind == "number" else self.labels(name).codes
            rows.append((name, kind, (codes < 0).sum(), codes.max() + 1))
        return pd.DataFrame(rows, columns=["column", "read as", "missing", "distinct values"])

    def export(self, added: Mapping[str, object]) -> pd.DataFrame:
        """The cells as they were written, with further columns under names that are free."""
        header_is_usable = self._header.is_unique and "" not in self._header.tolist()
        frame = self.cells.set_axis(self._header.to_flat_index(), axis=1) if header_is_usable else self.cells.copy()
        for name, column in added.items():
            while name in frame:
                name = f"sdhc {name}"
            frame[name] = column
        return frame

    def rows_named(self, rows: np.ndarray) -> str:
        """Rows, given by a mask or by position, as a message names them."""
        return rows_named(self._row_labels[rows])

    @property
    def _row_labels(self) -> pd.Index:
        return self.cells.index if self.row_numbers is None else self.row_numbers

    def _distinct_names(self) -> list[str]:
        names: dict[str, None] = {}
        for position, given in enumerate(self._header, start=1):
            name = " ".join(spell(given).split()) or f"column {position}"
            if name in names:
                self.notes.append(f"A second column named '{name}' is called '{name} ({position})' here.")
            while name in names:
                name = f"{name} ({position})"
            names[name] = None
        return list(names)

    def _parse_numbers(self, name: str) -> Numbers:
        if name not in self._numbers:
            self._numbers[name] = read_numbers(self.cells[name])
        return self._numbers[name]

    def _garbled(self, name: str) -> np.ndarray:
        """The cells that hold digits but no number, as 10-20 does. Words, and rare typos, are just missing."""
        garbled = self._parse_numbers(name).unreadable.copy()
        if garbled.any():
            garbled[garbled] = as_text(self.cells[name][garbled]).str.contains(r"\d").to_numpy(bool)
        return garbled if garbled.mean() > MAX_SHARE_OF_TYPOS else np.zeros_like(garbled)

    def _check_for_words(self, name: str) -> None:
        """Note what a column of numbers holds besides, and read one of a few grades as categories."""
        parsed = self._parse_numbers(name)
        column = self.cells[name]
        garbled = self._garbled(name)
        if (parsed.bounded | parsed.in_other_unit | garbled).any() and column.nunique() <= MAX_GRADES:
            self.kinds[name] = "text"
            self.notes.append(f"Column '{name}' is read as categories: {listed(column.dropna().unique())}.")
            return
        words = (parsed.unreadable & ~garbled) | np.isinf(parsed.with_point)
        if words.any():
            self.notes.append(
                f"Column '{name}' holds numbers, but not in {self.rows_named(words)}: "
                f"{listed(column[words].unique(), 3)}. Among numbers, such cells count as missing."
            )

    def _find_decimal_marks(self) -> set[str]:
        """The marks that some cell leaves no doubt about. The user's must not contradict them."""
        examples = {mark: (name, row) for name, parsed in self._numbers.items() for mark, row in parsed.marks.items()}
        if self.options.decimal and examples and self.options.decimal not in examples:
            (mark,) = examples
            name, row = examples[mark]
            raise InputError(
                f"The decimal mark was given as '{self.options.decimal}', but the file's is '{mark}': column '{name}', "
                f"{self.rows_named(np.array([row]))} holds '{self.cells[name].iloc[row]}'. Leave the decimal mark out."
            )
        return set(examples)

    def _decimal_mark(self) -> str | None:
        """The user's, else the one that the file shows, else that of an earlier file with the same separator."""
        if self.options.decimal:
            return self.options.decimal
        if len(self._decimal_marks) == 1:
            return next(iter(self._decimal_marks))
        earlier = self.options.earlier
        if earlier and not self._decimal_marks and earlier.separator == self.separator:
            return earlier.decimal
        return None

    def _reads_with_comma(self, name: str) -> bool:
        """Settle a column's cells such as 1,234, or ask."""
        parsed = self._parse_numbers(name)
        ambiguous = parsed.ambiguous
        if len(ambiguous) == 0:
            return False
        example = str(self.cells[name].iloc[ambiguous[0]])
        written = "," if "," in example else "."
        if parsed.marks.keys() == {written}:
            return written == ","
        mark = self._decimal_mark()
        if mark:
            return mark == ","
        if (
            written == "." and not self._decimal_marks and self.separator != ";"
        ):  # As every program writes and reads it.
            return False
        raise InputError(
            f"In column '{name}', {self.rows_named(ambiguous[:1])}, '{example}' may have a decimal mark or a thousands "
            "separator. Name the decimal mark (--decimal . or --decimal ,)."
        )


def _name_key(name: object) -> str:
    return loose_key(str(name).replace("_", " "))


def _kind(column: pd.Series) -> Kind:
    filled = column.dropna()
    if filled.empty:
        return "empty"
    if is_numeric(column):
        return "number"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return "text"
    for step in (len(filled) // KIND_SAMPLE + 1, 1):  # A sparse column may have nothing in a sample.
        text = as_text(filled.iloc[::step])
        content = text[~text.str.lower().isin(MISSING | MISSING_AMONG_NUMBERS)]
        if len(content):
            return _kind_of_text(content)
    return "empty" if text.str.lower().isin(MISSING).all() else "text"


def _kind_of_text(text: pd.Series) -> Kind:
    parsed = read_numbers(text)
    if parsed.found.all() and not parsed.coded.any():
        return "number"
    # 16A is a current if other cells say 16.5A, and otherwise a code.
    measured_units = parsed.units[parsed.found & ~parsed.coded].unique()
    is_number = parsed.found & parsed.units.isin(measured_units)
    # One word in many cells, such as "not detected", does not make measurements text.
    share_of_distinct = is_number[~text.duplicated()].mean()
    if max(is_number.mean(), share_of_distinct) >= MIN_SHARE_OF_KIND:
        return "number"
    return "date" if is_date(text).mean() >= MIN_SHARE_OF_KIND else "text"
