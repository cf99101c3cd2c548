"""Numbers as people write them: 1,234.5 or 1 234,5, with a unit, a currency or per cent sign, or brackets."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdhc.readers.cells import MISSING, MISSING_AMONG_NUMBERS, as_text

_WITH_POINT = r"((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)([eE][+-]?\d+)?"
_WITH_COMMA = r"((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)([eE][+-]?\d+)?"
_THOUSANDS_SPACE = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_AMOUNT = (
    r"^'?(?P<bound>[<>≤≥~≈]=?)? ?(?P<sign>[-+(])?(?P<currency>[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)? ?(?P<inner_sign>[-(])?"
    rf"(?P<digits>[\d.,]*\d(?:{_THOUSANDS_SPACE}\d\d\d)*(?:[.,]\d*)?(?:[eE][+-]?\d+)?)"
    r"(?P<last_sign>[-+])?(?P<gap> ?)(?P<unit>[%‰\p{Sc}]|[\pL°][\pL°/^\d]{0,7})?\)?$"
)
_UNITS_WITHOUT_SPACE = frozenset(
    ["mm", "cm", "m", "km", "mg", "g", "kg", "lb", "ml", "l", "ms", "s", "min", "h", "Hz", "kW", "kWh", "MB", "GB"]
)
"""Other letters straight after a whole number, as in 1001A, make it a code."""

_EARLY_CELLS = 100
_NO_UNITS = pd.CategoricalDtype([""])


@dataclass(frozen=True)
class Numbers:
    """A column as numbers, before it is known whether 1,234 is about one or about a thousand."""

    with_point: np.ndarray
    """NaN where the cell has no number."""
    with_comma: np.ndarray
    units: pd.Categorical
    """Each cell's unit, currency or per cent sign; empty if it has none."""
    bounded: np.ndarray
    """True where a cell gives only a limit, as <0.6 and 5+ do."""
    coded: np.ndarray
    """True where a cell may be a code, as 1001A and 7.png may."""
    unreadable: np.ndarray
    """True where a cell is neither a number nor a way to write "missing"."""
    marks: dict[str, int]
    """The decimal marks that some cell leaves no doubt about, each with the position of such a cell."""
    missing_words: frozenset[str] = frozenset()
    """Those of MISSING_AMONG_NUMBERS that occur."""

    @classmethod
    def plain(cls, values: np.ndarray, marks: dict[str, int] | None = None) -> "Numbers":
        """Bare numbers, which read the same under either decimal mark."""
        nowhere = np.zeros(len(values), bool)
        return cls(
            with_point=values,
            with_comma=values,
            units=pd.Categorical.from_codes(np.zeros(len(values), np.int8), dtype=_NO_UNITS),
            bounded=nowhere,
            coded=nowhere,
            unreadable=nowhere,
            marks=marks or {},
        )

    @property
    def found(self) -> np.ndarray:
        return ~np.isnan(self.with_point)

    @property
    def ambiguous(self) -> np.ndarray:
        """The positions of the cells whose value depends on the decimal mark."""
        return np.flatnonzero((self.with_point != self.with_comma) & self.found)

    @cached_property
    def unit(self) -> str:
        """The commonest. Zero is often written without its unit, so it has no say."""
        counts = np.bincount(self.units.codes[self.found & (self.with_point != 0)])
        return str(self.units.categories[counts.argmax()]) if counts.any() else ""

    @cached_property
    def in_other_unit(self) -> np.ndarray:
        return self.found & (self.with_point != 0) & (self.units != self.unit)


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(column)


def read_numbers(column: pd.Series) -> Numbers:
    if is_numeric(column):
        return Numbers.plain(column.to_numpy(float, na_value=np.nan))
    if column.dtype != object:
        return _read_text(as_text(column))
    # A sheet's column may mix text with stored numbers, which have no decimal mark to doubt or to learn from.
    is_stored_number = column.map(lambda cell: isinstance(cell, Real) and not isinstance(cell, bool)).to_numpy(bool)
    values = column.where(is_stored_number).to_numpy(float, na_value=np.nan)
    from_text = _read_text(as_text(column.mask(is_stored_number)))
    return replace(
        from_text,
        with_point=np.where(is_stored_number, values, from_text.with_point),
        with_comma=np.where(is_stored_number, values, from_text.with_comma),
    )


def _read_text(text: pd.Series) -> Numbers:
    """Most columns hold bare numbers, which are ten times faster to read than amounts."""
    cells = pa.array(text.mask(text == ""))
    marks = [mark for mark in ".," if pc.any(pc.match_substring(cells, mark)).as_py()]
    with suppress(pa.ArrowInvalid):
        if not marks:
            return Numbers.plain(_floats(cells))
        if len(marks) == 1:
            (mark,) = marks
            row = _first_sure_decimal(cells, mark)
            if row is not None:
                return Numbers.plain(_floats(pc.replace_substring(cells, ",", ".")), {mark: row})
    return _read_amounts(text)


def _first_sure_decimal(cells: pa.Array, mark: str) -> int | None:
    """An early cell in which the mark cannot be a thousands separator."""
    sure = pc.match_substring_regex(cells[:_EARLY_CELLS], rf"^-?(0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))$")
    row = pc.index(sure, True).as_py()
    return row if row >= 0 else None


def _read_amounts(text: pd.Series) -> Numbers:
    """Split each cell into the parts of _AMOUNT, and read its digits under both decimal marks."""
    if not text.str.isascii().all():
        # Normalising alone would make 10² into 102.
        text = text.str.replace("[²³]", r"^\g<0>", regex=True).str.normalize("NFKC").str.replace("−", "-")
    if not text.str.contains(r"\d").any():  # Most columns of labels end here, and skip the slow work below.
        return _with_unreadable_cells(Numbers.plain(np.full(len(text), np.nan)), text)
    matches = pc.extract_regex(pa.array(text), _AMOUNT)
    part = {
        field.name: pd.Series(pc.struct_field(matches, field.name), dtype="str").fillna("") for field in matches.type
    }

    digits = part["digits"].str.replace(_THOUSANDS_SPACE, "", regex=True)
    valid_with_point = digits.where(digits.str.fullmatch(_WITH_POINT))
    valid_with_comma = digits.where(digits.str.fullmatch(_WITH_COMMA))
    point = _floats(valid_with_point.str.replace(",", ""))
    comma = _floats(valid_with_comma.str.replace(".", "").str.replace(",", "."))
    only_valid_with = {".": ~np.isnan(point) & np.isnan(comma), ",": ~np.isnan(comma) & np.isnan(point)}

    units = part["currency"] + part["unit"]
    negative = (part["sign"] + part["inner_sign"] + part["last_sign"]).str.contains(r"[-(]")
    divisor = np.where(negative, -1, 1) * np.where(units == "%", 100, 1)
    letters_attached = (part["gap"] == "") & part["unit"].str.match(r"[A-Za-z]")
    coded = letters_attached & part["digits"].str.fullmatch(r"\d+\.?") & ~part["unit"].isin(_UNITS_WITHOUT_SPACE)

    numbers = Numbers(
        with_point=np.where(np.isnan(point), comma, point) / divisor,
        with_comma=np.where(np.isnan(comma), point, comma) / divisor,
        units=pd.Categorical(units),
        bounded=((part["bound"] != "") | (part["last_sign"] == "+")).to_numpy(),
        coded=coded.to_numpy(),
        unreadable=np.isnan(point) & np.isnan(comma),
        marks={mark: int(cells.argmax()) for mark, cells in only_valid_with.items() if cells.any()},
    )
    return _with_unreadable_cells(numbers, text)


def _with_unreadable_cells(numbers: Numbers, text: pd.Series) -> Numbers:
    """Of the cells without a number, tell those that say "missing" from the rest."""
    unreadable = ~numbers.found
    words = text[unreadable].str.lower()
    unreadable[unreadable] = ~words.isin(MISSING | MISSING_AMONG_NUMBERS).to_numpy()
    return replace(numbers, unreadable=unreadable, missing_words=MISSING_AMONG_NUMBERS.intersection(words.unique()))


def _floats(text: pd.Series | pa.Array) -> np.ndarray:
    cells = pa.array(text) if isinstance(text, pd.Series) else text
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
