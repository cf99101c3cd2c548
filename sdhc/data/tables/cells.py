"""What the text in a cell means: nothing, a number, a date or a label."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from sdhc.errors import InputError

MISSING = frozenset(
    ["", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "?", "\\n"]
    + [f"#{error}" for error in ("n/a", "nv", "div/0!", "value!", "ref!", "name?", "num!", "null!")]
)
# Among numbers these mean "missing". Among labels they may be North America, no treatment or a minus grade.
MAYBE_MISSING = frozenset(["na", "none", "missing", "-", "--", "–", "\N{EM DASH}", "."])

_POINT = r"[+-]?((\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+)(e[+-]?\d+)?"
_COMMA = r"[+-]?((\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?"
_SPACE = "[ '\N{RIGHT SINGLE QUOTATION MARK}]"
_UNIT = "[a-zμω°][a-zμω°/]{0,5}|[a-z/]*[ms][23]"  # powers only of metres and seconds: 2e3 is a number
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[+-]\d\d:?\d\d))?"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
        r"\d{1,2}[-/.]\d{1,2}[-/.](\d{4}|\d\d)",
        rf"\d{{1,2}}(st|nd|rd|th|\.)?[- ]{_MONTH}[-, ]+\d{{2,4}}",
        rf"{_MONTH} \d{{1,2}}(st|nd|rd|th)?,? \d{{4}}",
    ]
)
DATE = rf"([a-z]{{3,9}},? )?({_DAY})(,?[ t]{_TIME})?|{_TIME}"


def key(text: str) -> str:
    """The form in which names and labels are compared: without letter case, spare spaces or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.removesuffix(".") or plain


def spell(value: object) -> str:
    """A cell as text. A whole number reads the same whether it was stored as 3 or as 3.0."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def spell_apart(values: pd.Series, digits: int) -> list[str]:
    """Numbers to at least so many digits, or dates, with enough detail that no two different ones read alike."""
    numeric = pd.api.types.is_numeric_dtype(values)
    for form in [f".{n}g" for n in range(digits, 18)] if numeric else ["%Y-%m-%d", "%Y-%m-%d %H:%M"]:
        written = [f"{value:{form}}" for value in values]
        if len(set(written)) == values.nunique(dropna=False):
            return written
    return [str(value) for value in values]


@dataclass(frozen=True)
class Labels:
    """A column as categories."""

    codes: np.ndarray  # -1 where missing
    names: tuple[str, ...]  # each label's commonest spelling, in order of value
    respelled: tuple[tuple[str, str], ...] = ()  # (another spelling, the name it was given)

    def select(self, rows: np.ndarray) -> "Labels":
        """These rows, none of them missing, and only the labels that they use."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels(codes, tuple(self.names[code] for code in used), self.respelled)


def read_labels(column: pd.Series, missing: frozenset[str] = MISSING) -> Labels:
    """Number a column's labels, merging those that have the same `key`."""
    numeric = pd.api.types.is_numeric_dtype(column)
    codes, values = pd.factorize(column, sort=numeric)
    spellings = [" ".join(spell(value).split()) for value in values.tolist()]
    keys = [key(spelling) for spelling in spellings]
    names: dict[str, str] = {}
    for index in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(keys)), kind="stable"):
        if keys[index] not in missing:
            names.setdefault(keys[index], spellings[index])
    order = [label for label in dict.fromkeys(keys) if label in names] if numeric else sorted(names)
    number = {label: code for code, label in enumerate(order)}
    respelled = {
        spelling: names[label]
        for spelling, label in zip(spellings, keys, strict=True)
        if names.get(label, spelling) != spelling
    }
    return Labels(
        np.array([*(number.get(label, -1) for label in keys), -1])[codes],
        tuple(names[label] for label in order),
        tuple(respelled.items()),
    )


@dataclass(frozen=True)
class Numbers:
    """A column of text as numbers, before it is known whether 1,234 is about one or about a thousand."""

    with_point: np.ndarray  # NaN where the cell is missing or unreadable
    with_comma: np.ndarray
    unreadable: np.ndarray  # true where a cell is neither a number nor a way of writing "missing"
    marks: frozenset[str]  # the decimal marks that some cell leaves no doubt about
    markers: frozenset[str] = frozenset()  # those of MAYBE_MISSING that occur
    plain: bool = False  # whether any program would read every cell alike

    @property
    def doubtful(self) -> np.ndarray:
        """The rows whose value depends on the decimal mark."""
        return np.flatnonzero((self.with_point != self.with_comma) & ~np.isnan(self.with_point))


def read_numbers(column: pd.Series) -> Numbers:
    """Read numbers as people write them: 1,234.5 or 1 234,5, with a unit, a currency or per cent sign, or brackets."""
    if column.head(100).str.fullmatch(r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))").any():
        try:  # most columns are plain, and this is ten times faster
            plain = _floats(column.mask(column == ""))
            return Numbers(plain, plain, np.zeros(len(column), bool), frozenset("."), plain=True)
        except pa.ArrowInvalid:
            pass
    text = column.fillna("")
    text = (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip().str.lower()
    text = _without_unit(text)
    percent = text.str.endswith("%").to_numpy()
    bare = (
        text.str.replace("−", "-")
        .str.replace(f"{_SPACE}*[$€£¥%]{_SPACE}*", "", regex=True)
        .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2", regex=True)
        .str.replace(rf"{_SPACE}(\d\d\d)\b", r"\1", regex=True)
        .str.removeprefix("'")
    )
    bare = bare.where(bare.str.isascii(), "")
    point = _floats(bare.where(bare.str.fullmatch(rf"{_POINT}|[+-]?inf(inity)?")).str.replace(",", ""))
    comma = _floats(bare.where(bare.str.fullmatch(_COMMA)).str.replace(".", "").str.replace(",", "."))
    only_point, only_comma = np.isfinite(point) & np.isnan(comma), np.isfinite(comma) & np.isnan(point)
    point, comma = (
        np.where(np.isnan(a), b, a) / np.where(percent, 100, 1) for a, b in ((point, comma), (comma, point))
    )
    other = text[np.isnan(point)]
    unreadable = np.isnan(point)
    unreadable[unreadable] = ~other.isin(MISSING | MAYBE_MISSING).to_numpy()
    marks = frozenset(mark for mark, seen in ((".", only_point), (",", only_comma)) if seen.any())
    return Numbers(point, comma, unreadable, marks, MAYBE_MISSING.intersection(other.unique()))


def _without_unit(text: pd.Series) -> pd.Series:
    """2.5 kg as 2.5, where most of a column has that one unit. A cell in another unit stays unreadable."""
    head = text[text != ""].head(100)
    units = head.str.extract(rf"^[-+−]?[\d.,' ]*\d ?({_UNIT})$")[0].value_counts()
    if units.empty or units.iloc[0] <= len(head) / 2:
        return text
    return text.str.replace(rf"(\d) ?{re.escape(units.index[0])}$", r"\1", regex=True)


def read_dates(column: pd.Series, name: str) -> pd.Series:
    """Read dates, refusing to guess whether 01/02/2024 is in January."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True)
    text = column.astype("str").str.strip()
    text = text.where(text.str.lower().str.fullmatch(DATE))
    if not text.str.match(r"\d{1,2}[-/.]\d").any():
        return pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    parts = text.str.extract(r"^(\d{1,2})[-/.](\d{1,2})").astype(float)
    day_first, month_first = parts.max() > 12
    if day_first == month_first:
        raise InputError(
            f"In column '{name}', '{text.dropna().iloc[0]}' may have the day or the month first. "
            "Write the dates as 2024-12-31."
        )
    return pd.to_datetime(text, format="mixed", dayfirst=bool(day_first), errors="coerce", utc=True)


def _floats(text: pd.Series) -> np.ndarray:
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
