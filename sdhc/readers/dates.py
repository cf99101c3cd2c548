"""Dates and times, as people write them."""

import re

import numpy as np
import pandas as pd

from sdhc.errors import InputError
from sdhc.readers.cells import as_text
from sdhc.readers.numbers import read_numbers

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
_DATE = rf"([a-z]{{3,9}},? )?({_DAY})(,?[ t]{_TIME})?|{_TIME}"
_EXCEL_EPOCH = "1899-12-30"
_FIRST_SERIAL_DAY = 10_000
_LAST_SERIAL_DAY = 80_000
"""From 1927 to 2119."""


def is_date(text: pd.Series) -> pd.Series:
    return text.str.lower().str.fullmatch(_DATE)


def holds_serial_dates(name: str, numbers: np.ndarray) -> bool:
    """Whether a column is named as a date and holds Excel's day numbers, as one that lost its format does."""
    known = numbers[~np.isnan(numbers)]
    named = re.search(r"(^|[\W_])date($|[\W_])", name, re.IGNORECASE)
    if not named or len(known) == 0:
        return False
    return bool(known.min() >= _FIRST_SERIAL_DAY and known.max() <= _LAST_SERIAL_DAY)


def read_dates(column: pd.Series, name: str) -> pd.Series:
    """Read dates, refusing to guess whether 01/02/2024 is in January."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True)
    text = as_text(column)
    days = read_numbers(column).with_point
    if holds_serial_dates(name, days):
        return pd.to_datetime(pd.Series(days), unit="D", origin=_EXCEL_EPOCH, utc=True)
    text = text.where(is_date(text))
    if not text.str.match(r"\d{1,2}[-/.]\d").any():
        return pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    first_two_numbers = text.str.extract(r"^(\d{1,2})[-/.](\d{1,2})").astype(float)
    # A number above 12 can only be the day.
    day_first, month_first = first_two_numbers.max() > 12
    if day_first == month_first:
        raise InputError(
            f"In column '{name}', '{text.dropna().iloc[0]}' may have the day or the month first. "
            "Write the dates as 2024-12-31."
        )
    return pd.to_datetime(text, format="mixed", dayfirst=bool(day_first), errors="coerce", utc=True)
