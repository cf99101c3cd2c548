"""CSV that a spreadsheet reads as data, never as formulas."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_AMOUNT = re.compile(
    r" *(-+|[+-][$€£¥]? ?[.,]?\d[\d.,' \u00a0]*(e[+-]?\d+)? ?([%$€£¥]|[a-zµμ°/]{1,6})?) *", re.IGNORECASE
)
"""Dashes, and signed amounts such as -12,50 €. They can call no function and name no cell, so they stay as written."""


def _escape_formula(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _AMOUNT.fullmatch(cell):
        return f"'{cell}"
    return cell


def _escape_column(column: pd.Series) -> pd.Series:
    return column if pd.api.types.is_numeric_dtype(column) else column.map(_escape_formula)


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the byte order mark that Excel needs. Text that would start a formula gets a leading apostrophe."""
    escaped = frame.apply(_escape_column).rename(columns=_escape_formula)
    return escaped.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
