"""Which columns would mislead a model, and which rows are not independent."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdhc.readers.labels import Labels, recode
from sdhc.readers.table import Table

MAX_CATEGORY_VALUES = 20
"""A column with no more values than this may be categories, and is never taken for an identifier."""
MIN_RECORDINGS = 10
"""Fewer recordings than this cannot be split into training, validation and test."""
MAX_MAGNITUDE = 1e100
"""Numbers are clipped to this, so that their squares stay finite."""

# Recognising identifiers, counters and clocks.
_MIN_SHARE_OF_REGULAR_STEPS = 0.9
_MIN_UNIX_TIME = 1e9
_MIN_LONG_CODE = 1e5
_MIN_ROWS_OF_LONG_CODES = 1000
_MIN_ROWS_PER_RECORDING = 1.5

# Recognising columns that give a label away.
_MIN_FILLED_ROWS = 20
_MIN_ROWS_PER_CODE = 5
_MAX_SHARE_OF_ERRORS_LEFT = 0.02
_MIN_ROWS_PER_CLASS = 5
_MIN_SEPARATION_OF_JITTERED_LABELS = 18
"""The distance between class means, in standard deviations within a class."""
_MAX_GAP_AT_A_THRESHOLD = 25
"""The gap between two classes, in units of the usual spacing of values within a class."""

_ID_WORDS = {"id", "ids", "uuid", "guid", "idx", "subject", "patient", "participant", "user", "serial"}
_COUNTER_WORDS = {"index", "no", "nr", "number", "row", "key", "unnamed"}
_TIME_WORDS = {"t", "time", "timestamp", "date", "datetime", "epoch"}


@dataclass(frozen=True)
class SharedIdentifier:
    """What ties rows together into recordings."""

    codes: np.ndarray
    """Equal for the rows of one recording."""
    description: str
    """As a note names it, such as "the start of 'MouseID'"."""


def _words(name: str) -> list[str]:
    """The words of a column's name, whether it is in snake case or camel case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")


def reason_to_set_aside(table: Table, name: str, rows: np.ndarray, target: Labels, nuisance: Labels) -> str | None:
    """Why a column is no feature, judged on `rows`, to which the two sets of labels belong."""
    kind = table.kinds[name]
    if kind == "date":
        return "dates or times"
    if kind == "number":
        column = table.numbers(name).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
        is_filled = ~np.isnan(column[rows])
    else:
        column = table.labels(name).codes
        is_filled = column[rows] >= 0
    values = column[rows][is_filled]
    distinct, codes = np.unique(values, return_inverse=True)

    if len(distinct) == 0:
        return "empty"
    if len(distinct) == 1 and (kind == "number" or is_filled.all()):
        return "only one value"
    if len(distinct) > MAX_CATEGORY_VALUES:
        if kind == "number" and _is_counter_or_clock(name, column[~np.isnan(column)]):
            return "an identifier, a counter or a clock"
        if kind == "text" and (len(distinct) > len(values) / 2 or named_as_identifier(name)):
            return "an identifier or free text"

    if len(values) < max(_MIN_FILLED_ROWS, len(rows) / 2):
        return None
    holds_codes = len(distinct) <= len(values) / _MIN_ROWS_PER_CODE
    if kind != "text" and len(distinct) > MAX_CATEGORY_VALUES + len(target.names):
        holds_codes = False  # Rounded measurements repeat too, but take many more values than codes do.
    if holds_codes and _determines(codes, target.codes[is_filled]):
        return "gives the target away"
    if kind == "number" and _encodes(values, target.codes[is_filled]):
        return "gives the target away"
    if holds_codes and _determines(codes, nuisance.codes[is_filled]):
        return "gives the nuisance away"
    return None


def _is_counter_or_clock(name: str, values: np.ndarray) -> bool:
    steps = np.diff(values)
    usual_step = np.median(steps)
    if usual_step != 0 and np.isclose(steps, usual_step, rtol=0.01, atol=0).mean() > _MIN_SHARE_OF_REGULAR_STEPS:
        return True
    words = set(_words(name))
    is_rising = (steps > 0).mean() > _MIN_SHARE_OF_REGULAR_STEPS
    if is_rising and (words & _TIME_WORDS or values.min() > _MIN_UNIX_TIME):
        return True
    has_fractions = (values % 1).any()
    if has_fractions:
        return False
    if named_as_identifier(name) or "date" in words:
        return True
    fills_its_range = np.ptp(values) < 2 * len(values)
    is_long_and_of_one_magnitude = values.min() >= _MIN_LONG_CODE and values.max() < 10 * values.min()
    holds_long_codes = is_long_and_of_one_magnitude and len(values) >= _MIN_ROWS_OF_LONG_CODES
    if fills_its_range or holds_long_codes or words & _COUNTER_WORDS:
        return len(np.unique(values)) == len(values)
    return False


def _determines(codes: np.ndarray, labels: np.ndarray) -> bool:
    """Whether knowing the code removes nearly all the errors made by always naming the commonest label."""
    label_count = labels.max() + 1
    pair_counts = pd.Series(codes * label_count + labels).value_counts()
    code_of_pair = pair_counts.index // label_count
    errors_with_code = len(labels) - pair_counts.groupby(code_of_pair).max().sum()
    errors_without = len(labels) - np.bincount(labels).max()
    return errors_with_code < _MAX_SHARE_OF_ERRORS_LEFT * errors_without


def _encodes(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the numbers are the labels with a little jitter, or the labels were cut from the numbers.

    Classes that are merely far apart do not count: that is an easy problem, not a leak.
    """
    scaled = pd.Series(values / np.abs(values).max())
    by_class = scaled.groupby(labels)
    classes = by_class.agg(["min", "max", "mean", "size"]).sort_values("min")
    gaps = classes["min"].to_numpy()[1:] - classes["max"].to_numpy()[:-1]
    smallest_class = classes["size"].min()
    if len(gaps) == 0 or gaps.min() <= 0 or smallest_class < _MIN_ROWS_PER_CLASS:
        return False
    within_class_std = (scaled - by_class.transform("mean")).std()
    is_jittered_label = np.diff(classes["mean"]).min() > _MIN_SEPARATION_OF_JITTERED_LABELS * within_class_std
    is_thresholded = gaps.max() < _MAX_GAP_AT_A_THRESHOLD * within_class_std / smallest_class
    return bool(is_jittered_label or is_thresholded)


def find_shared_identifier(table: Table, names: list[str], rows: np.ndarray) -> SharedIdentifier | None:
    """An identifier that repeats among these rows, or the start of one, as 309 in 309_1."""
    for name in filter(named_as_identifier, names):
        labels = table.labels(name)
        stems = pd.Series(labels.names, dtype="str").str.replace(r"[-_./ ]\d{1,3}$", "", regex=True)
        stem_codes, _ = pd.factorize(stems, sort=True)
        whole = SharedIdentifier(labels.codes[rows], f"'{name}'")
        start = SharedIdentifier(recode(whole.codes, stem_codes), f"the start of '{name}'")
        for candidate in (whole, start):
            count = len(np.unique(candidate.codes))
            if (candidate.codes >= 0).all() and MIN_RECORDINGS <= count <= len(rows) / _MIN_ROWS_PER_RECORDING:
                return candidate
    return None
