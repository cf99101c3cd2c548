"""Which columns would mislead a model, and which rows are not independent."""

import re

import numpy as np
import pandas as pd

from sdhc.readers.labels import Labels
from sdhc.readers.table import Table

FEW = 20  # a column with no more values than this is never taken for an identifier
MIN_GROUPS = 10  # fewer recordings than this cannot be split into training, validation and test
_ID_WORDS = {"id", "ids", "uuid", "guid", "idx", "subject", "patient", "participant", "user", "serial"}
_COUNTER_WORDS = {"index", "no", "nr", "number", "row", "key", "unnamed"}
_TIME_WORDS = {"t", "time", "timestamp", "date", "datetime", "epoch"}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id")


def reason_to_set_aside(table: Table, name: str, rows: np.ndarray, target: Labels, nuisance: Labels) -> str | None:
    """Why a column is no feature, judged on `rows`, to which the two sets of labels belong."""
    kind = table.kinds[name]
    if kind == "date":
        return "dates or times"
    values = table.numbers(name).clip(-1e100, 1e100) if kind == "number" else table.labels(name).codes.astype(float)
    known = ~np.isnan(values[rows]) if kind == "number" else values[rows] >= 0
    distinct, codes = np.unique(values[rows][known], return_inverse=True)
    if not len(distinct):
        return "empty"
    if len(distinct) == 1 and (kind == "number" or known.all()):
        return "only one value"
    if len(distinct) > FEW:
        if kind == "number" and _numbers_rows(name, values[~np.isnan(values)]):
            return "an identifier, a counter or a clock"
        if kind == "text" and (len(distinct) > known.sum() / 2 or named_as_identifier(name)):
            return "an identifier or free text"
    if known.sum() >= max(FEW, len(rows) / 2):
        # Rounded measurements repeat too, but only a few numbers are codes.
        repeats = len(distinct) <= min(known.sum() / 5, np.inf if kind == "text" else FEW + len(target.names))
        if (repeats and _determines(codes, target.codes[known])) or (
            kind == "number" and _encodes(distinct[codes], target.codes[known])
        ):
            return "gives the target away"
        if repeats and _determines(codes, nuisance.codes[known]):
            return "gives the nuisance away"
    return None


def _numbers_rows(name: str, values: np.ndarray) -> bool:
    steps = np.diff(values)
    step = np.median(steps)
    if step != 0 and np.isclose(steps, step, rtol=0.01, atol=0).mean() > 0.9:
        return True
    words = set(_words(name))
    if (steps > 0).mean() > 0.9 and (words & _TIME_WORDS or values.min() > 1e9):
        return True
    if (values % 1).any():
        return False
    dense = np.ptp(values) < 2 * len(values)
    long = values.min() >= 1e5 and values.max() < 10 * values.min()
    code = dense or bool(words & _COUNTER_WORDS) or (long and len(values) >= 1000)
    return named_as_identifier(name) or "date" in words or (code and len(np.unique(values)) == len(values))


def _determines(codes: np.ndarray, labels: np.ndarray) -> bool:
    """Whether knowing the code removes 98% of the errors made by always naming the commonest label."""
    counts = pd.Series(codes * (labels.max() + 1) + labels).value_counts()
    errors = len(labels) - counts.groupby(counts.index // (labels.max() + 1)).max().sum()
    return errors < 0.02 * (len(labels) - np.bincount(labels).max())


def _encodes(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the numbers are the labels with a little jitter, or the labels were cut from the numbers.

    Classes that are merely far apart do not count: that is an easy problem, not a leak.
    """
    classes = pd.Series(values / np.abs(values).max()).groupby(labels)
    ends = classes.agg(["min", "max", "mean", "size"]).sort_values("min")
    gaps = ends["min"].to_numpy()[1:] - ends["max"].to_numpy()[:-1]
    if not len(gaps) or gaps.min() <= 0 or ends["size"].min() < 5:
        return False
    spread = (classes.obj - classes.transform("mean")).std()
    return bool(np.diff(ends["mean"]).min() > 18 * spread or gaps.max() < 25 * spread / ends["size"].min())


def find_groups(table: Table, names: list[str], rows: np.ndarray) -> tuple[np.ndarray, str] | None:
    """Rows that belong together by an identifier that repeats, or by the start of one, as 309 in 309_1."""
    for name in filter(named_as_identifier, names):
        labels = table.labels(name)
        stems = pd.Series(labels.names, dtype="str").str.replace(r"[-_./ ]\d{1,3}$", "", regex=True)
        by_stem = np.append(pd.factorize(stems, sort=True)[0], -1)[labels.codes]
        for codes, part in ((labels.codes[rows], f"'{name}'"), (by_stem[rows], f"the start of '{name}'")):
            if (codes >= 0).all() and MIN_GROUPS <= len(np.unique(codes)) <= len(rows) / 1.5:
                return codes, part
    return None
