"""Find the table in a sheet that was laid out for people: under a title, with blank rows and repeated headers."""

import numpy as np
import pandas as pd

from sdhc.data.tables.cells import DATE, MAYBE_MISSING, MISSING, read_numbers
from sdhc.data.tables.table import rows_named
from sdhc.errors import InputError

HEAD = 200  # the header is looked for in this many filled rows
_TOTALS = r"(grand |sub)?(totals?|sum|summe|gesamt|average|mean)\b.{0,20}"


def find_table(grid: pd.DataFrame, delimited: bool) -> tuple[pd.DataFrame, list[str]]:
    """The rows of data under their header, and a note of each other kind of row.

    Args:
        grid: Every cell as stripped text, indexed by row number.
        delimited: Whether a stray separator could have pushed cells sideways.
    """
    filled = (grid != "").to_numpy()
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if not rows.any():
        raise InputError("The file has no cells with anything in them. Choose another file or sheet.")
    blank = grid.index[: rows.nonzero()[0][-1]][~rows[: rows.nonzero()[0][-1]]]
    grid, filled = grid.loc[rows, columns], filled[rows][:, columns]

    head = grid.iloc[:HEAD].iloc[:, :HEAD]
    numeric = ~np.isnan(read_numbers(pd.Series(head.to_numpy().ravel(), dtype="str")).with_point).reshape(head.shape)
    top = _header_row(filled[:HEAD], numeric)
    notes = [_skipped("above the header", grid.index[:top])] if top else []
    if _is_data(head.iloc[top:], numeric[top:]):
        notes.append("The first row holds data, not names, so the columns are called 'column 1', 'column 2' and so on.")
        names, start = [""] * grid.shape[1], top
    else:
        names, start = grid.iloc[top].tolist(), top + 1
    body, filled = grid.iloc[start:], filled[start:]

    skips = {
        "the header again": _repeats(body, names),
        "only a heading or a remark": _remarks(body, filled),
        "totals": _totals(body),
        "units": _units(head.iloc[start:], numeric[start:], len(body)),
    }
    for reason, skip in skips.items():
        if skip.any():
            notes.append(_skipped(reason, body.index[skip]))
    if len(blank):
        notes.append(_skipped("blank", blank))
    body = body.loc[~np.logical_or.reduce(list(skips.values()))]
    if delimited and any(names) and not names[-1] and (spill := body.iloc[:, -1] != "").any():
        raise InputError(
            f"Row {spill.idxmax()} has more cells than the header has names. "
            "Give every column a name, and put quotes around any text that holds the separator."
        )
    return body.set_axis(names, axis=1), notes


def _header_row(filled: np.ndarray, numeric: np.ndarray) -> int:
    """The first row about as full as the data, or a fuller row of words just below it, as under a two-cell title."""
    counts = filled.sum(axis=1)
    top = int(np.argmax(counts > np.quantile(counts, 0.75) / 2))
    for row in range(top + 1, min(top + 10, len(counts) - 1)):
        if numeric[row].any() and counts[row] >= np.median(counts):
            break
        if counts[row] > counts[top] and not numeric[row].any() and numeric[row + 1 :].any():
            top = row
    return top


def _is_data(head: pd.DataFrame, numeric: np.ndarray) -> bool:
    """Whether the first row looks like those below: numbers above numbers, and labels that occur again."""
    first = head.iloc[0]
    named = first[first != ""].tolist()
    if len(head) < 2 or not numeric[0].any() or named == [str(i) for i in range(len(named))]:  # pandas' default names
        return False
    recurs = (head.iloc[1:] == first).any().to_numpy() | first.str.lower().isin(MISSING | MAYBE_MISSING).to_numpy()
    return bool((numeric[0] | recurs | first.str.lower().str.fullmatch(DATE).to_numpy()).all())


def _repeats(body: pd.DataFrame, names: list[str]) -> np.ndarray:
    same = np.full(len(body), any(names))
    for position, name in enumerate(names):
        if name and same.any():
            same[same] = (body.iloc[:, position][same].str.lower() == name.lower()).to_numpy()
    return same


def _remarks(body: pd.DataFrame, filled: np.ndarray) -> np.ndarray:
    """Rows with words in the first cell alone, or that start with '#' where the data does not."""
    first = body.iloc[:, 0]
    alone = (filled.sum(axis=1) == 1) & filled[:, 0] & (body.shape[1] > 2)
    alone[alone] = read_numbers(first[alone]).unreadable
    comment = first.str.startswith("# ").to_numpy() & ~filled[:, -1]
    return alone | comment


def _units(head: pd.DataFrame, numeric: np.ndarray, rows: int) -> np.ndarray:
    """The first row, if it has no number, and words or only dashes above the columns of numbers."""
    units = np.zeros(rows, bool)
    if len(head) > 5 and not numeric[0].any():
        above = head.iloc[0, numeric[1:].mean(axis=0) > 0.5]
        units[0] = read_numbers(above.astype("str")).unreadable.any()
        units[0] |= head.iloc[0].isin(["", "-", "–"]).all()
    return units


def _totals(body: pd.DataFrame) -> np.ndarray:
    """The last rows, if they are named as totals and no earlier row is."""
    named = body.iloc[:, 0].str.lower().str.fullmatch(_TOTALS).to_numpy()
    return named & ~named[:-5].any() & (len(body) > 5)


def _skipped(reason: str, rows: pd.Index) -> str:
    return f"Skipped {rows_named(rows)}: {reason}."
