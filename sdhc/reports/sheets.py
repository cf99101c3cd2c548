"""CSV that a spreadsheet reads as data, never as formulas."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_AMOUNT = re.compile(
    r" *(-+|[+-][$€£¥]? ?[.,]?\d[\d.,' \u00a0]*(e[+-]?\d+)? ?([%$€£¥]|[a-zµμ°/]{1,6})?) *", re.IGNORECASE
)
"""Dashes, and signed amounts such as -12,50 €. They can call no function and name no cell, so they stay as written."""


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _AMOUNT.fullmatch(cell) else cell


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would start a formula gets a leading apostrophe."""
    safe = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_inert))
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")
