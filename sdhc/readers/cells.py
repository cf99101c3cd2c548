"""What all kinds of cell share: the ways to write "missing", and how cells and rows are named in messages."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

MISSING = frozenset(
    ["", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "?", "\\n"]
    + [f"#{error}" for error in ("n/a", "nv", "div/0!", "value!", "ref!", "name?", "num!", "null!")]
)
MISSING_AMONG_NUMBERS = frozenset(["na", "none", "missing", "-", "--", "–", "\N{EM DASH}", "."])
"""Among labels, these may be North America, no treatment or a minus grade."""
_MAX_NAME_LENGTH = 60
_MAX_ROWS_NAMED = 5
_MAX_FLOAT_DIGITS = 17


def loose_key(text: str) -> str:
    """Equal for texts that differ only in letter case, spare spaces or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return plain.removesuffix(".") or plain


def spell(value: object) -> str:
    """A cell as text. A whole number reads the same whether it was stored as 3 or as 3.0."""
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(column: pd.Series) -> pd.Series:
    """Every cell as text without its padding; a missing one is empty."""
    if column.dtype == object:
        column = column.map(spell, na_action="ignore")
    return column.astype("str").fillna("").str.strip()


def spell_distinctly(values: pd.Series, digits: int) -> list[str]:
    """Numbers to at least so many digits, or dates, with enough detail that no two different ones read alike."""
    numeric = pd.api.types.is_numeric_dtype(values)
    formats = (
        [f".{count}g" for count in range(digits, _MAX_FLOAT_DIGITS + 1)] if numeric else ["%Y-%m-%d", "%Y-%m-%d %H:%M"]
    )
    for form in formats:
        written = [f"{value:{form}}" for value in values]
        if len(set(written)) == values.nunique(dropna=False):
            return written
    return [str(value) for value in values]


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few of some names, quoted, for a message."""
    quoted = [f"'{str(name)[:_MAX_NAME_LENGTH]}'" for name in names]
    shown = ", ".join(quoted[:most])
    return f"{shown} and {len(quoted) - most:,} more" if len(quoted) > most else shown


def rows_named(numbers: Sequence[object] | pd.Index) -> str:
    """Such as 'row 5' or '3 rows (5, 9, 12)'."""
    first = ", ".join(map(str, numbers[:_MAX_ROWS_NAMED]))
    if len(numbers) > _MAX_ROWS_NAMED:
        first += ", ..."
    return f"row {first}" if len(numbers) == 1 else f"{len(numbers):,} rows ({first})"
