"""Find the table in a sheet that was laid out for people: under a title, with blank rows and repeated headers.

A row under the header is skipped only on evidence that it is no data. Any other row is kept, however empty.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdhc.errors import InputError
from sdhc.readers.cells import MISSING, MISSING_AMONG_NUMBERS, as_text, rows_named
from sdhc.readers.dates import is_date
from sdhc.readers.numbers import read_numbers

HEAD_ROWS = 200
"""The header is looked for in this many filled rows."""
_TOTAL_ROWS = 5
_TOTAL_NAMES = r"(grand |sub)?(totals?|sum|summe|gesamt|average|mean)\b.*"


@dataclass(frozen=True)
class Layout:
    cells: pd.DataFrame
    """The rows of data under their header, as written, and numbered as pandas numbers them."""
    row_numbers: pd.Index
    """Where each row is in the file."""
    units: list[str]
    """Each column's, from a row of units; empty without one."""
    notes: list[str]
    """What was skipped."""


def find_table(grid: pd.DataFrame, delimited: bool) -> Layout:
    """The table in a grid of cells that is indexed by row number.

    Args:
        grid: In delimited text, the cells that a line does not reach are missing, and its empty ones are "".
        delimited: Whether it is such text, in which a stray separator pushes cells sideways.
    """
    text = grid.apply(as_text)
    filled = (text != "").to_numpy(bool)
    if not filled.any():
        raise InputError("The file has no cells with anything in them. Choose another file or sheet.")
    cell_counts = grid.notna().sum(axis=1) if delimited else pd.Series(grid.shape[1], grid.index)
    has_content = filled.any(axis=1)
    text = text.loc[has_content]

    names, first_row, notes = _header(text.iloc[:HEAD_ROWS])
    header_width = int(cell_counts[cell_counts.index < first_row].iloc[-1]) if any(names) else len(names)
    body = text.loc[first_row:]
    if header_width == len(names) - 1 and _has_row_names(body, cell_counts[body.index] > header_width):
        names = ["", *names[:-1]]
        notes.append("The header has one name too few, so the first column is taken for the names of the rows.")
    used_columns = (body != "").any().to_numpy() | (np.array(names) != "")
    names = [name for name, used in zip(names, used_columns, strict=True) if used]
    body = body.loc[:, used_columns]

    repeated_header = _repeats_header(body, names)
    skips = {
        "the header again": repeated_header,
        "only a heading or a remark": _remarks(
            body, repeated_header, cell_counts[body.index].to_numpy() < header_width
        ),
        "totals": _totals(body),
        "units": _units_row(body),
    }
    notes += [_skipped(body.index[skip], reason) for reason, skip in skips.items() if skip.any()]
    if len(blank := grid.index[~has_content & (grid.index < text.index[-1])]):
        notes.append(_skipped(blank, "blank"))
    units = body.iloc[0].tolist() if skips["units"].any() else []
    body = body.loc[~np.logical_or.reduce(list(skips.values()))]
    if delimited and any(names) and not names[-1] and (overflow := body.iloc[:, -1] != "").any():
        raise InputError(
            f"Row {overflow.idxmax()} has more cells than the header has names. "
            "Give every column a name, and put quotes around any text that holds the separator."
        )

    # pandas passes over empty lines, and numbers every other row under the header.
    numbered_by_pandas = grid.index[(grid.index >= first_row) & (has_content | (cell_counts > 1))]
    cells = grid.loc[body.index, used_columns].set_axis(names, axis=1)
    return Layout(cells.set_axis(numbered_by_pandas.get_indexer(body.index)), body.index, units, notes)


def _header(head: pd.DataFrame) -> tuple[list[str], int, list[str]]:
    """The columns' names, the row number at which the data may start, and notes."""
    sample = head.iloc[:, :HEAD_ROWS]
    numeric = _is_number(sample)
    top = _header_position((head != "").to_numpy(bool), numeric)
    notes = [_skipped(head.index[:top], "above the header")] if top else []
    if _is_data(sample.iloc[top:], numeric[top:]):
        notes.append("The first row holds data, not names, so the columns are called 'column 1', 'column 2' and so on.")
        return [""] * head.shape[1], head.index[top], notes
    return head.iloc[top].tolist(), head.index[top] + 1, notes


def _is_number(text: pd.DataFrame) -> np.ndarray:
    return read_numbers(pd.Series(text.to_numpy().ravel(), dtype="str")).found.reshape(text.shape)


def _header_position(filled: np.ndarray, numeric: np.ndarray) -> int:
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
    numbered_by_pandas = named == [str(number) for number in range(len(named))]
    if len(head) < 2 or not numeric[0].any() or numbered_by_pandas:
        return False
    recurs = (head.iloc[1:] == first).any() | first.str.lower().isin(MISSING | MISSING_AMONG_NUMBERS)
    return bool((numeric[0] | recurs | is_date(first)).all())


def _has_row_names(body: pd.DataFrame, longer_than_header: pd.Series) -> bool:
    """R's write.table gives every row a name of its own, and that column no name."""
    ends_in_separator = (body.iloc[:, -1] == "").all()
    return bool(longer_than_header.all() and not ends_in_separator and body.iloc[:, 0].is_unique)


def _repeats_header(body: pd.DataFrame, names: list[str]) -> np.ndarray:
    same = np.full(len(body), any(names))
    for position, name in enumerate(names):
        if name and same.any():
            same[same] = (body.iloc[:, position][same].str.lower() == name.lower()).to_numpy()
    return same


def _remarks(body: pd.DataFrame, repeated_header: np.ndarray, short: np.ndarray) -> np.ndarray:
    """Words alone in a row where no label belongs, and comments that start with '#'."""
    first = body.iloc[:, 0]
    alone = (body.iloc[:, 1:] == "").all(axis=1).to_numpy() & (body.shape[1] > 2)
    if alone.any():
        words = read_numbers(first).unreadable & ~is_date(first).to_numpy()
        above_header = np.append(repeated_header[1:], False)
        alone = alone & words & (short | above_header | (words.mean() < 0.5))
    return alone | (first.str.startswith("#").to_numpy() & short)


def _units_row(body: pd.DataFrame) -> np.ndarray:
    """The first row, if it has words or dashes above numbers, and neither a number nor a label that occurs again."""
    is_units = np.zeros(len(body), bool)
    head = body.iloc[:HEAD_ROWS, :HEAD_ROWS]
    if len(head) <= 5:
        return is_units
    numeric = _is_number(head)
    first = head.iloc[0]
    dashes = first.isin(["", "-", "–"])
    if not numeric[0].any() and not ((head.iloc[1:] == first).any() & ~dashes).any():
        above_numbers = first[numeric[1:].mean(axis=0) > 0.5]
        is_units[0] = dashes.all() or read_numbers(above_numbers.astype("str")).unreadable.any()
    return is_units


def _totals(body: pd.DataFrame) -> np.ndarray:
    """The last rows, if they are named as totals and their numbers are the sums or means of those above."""
    is_total = np.zeros(len(body), bool)
    named = body.iloc[-_TOTAL_ROWS:, 0].str.lower().str.fullmatch(_TOTAL_NAMES).to_numpy(bool)
    count = int(np.logical_and.accumulate(named[::-1]).sum())
    if not 0 < count < len(body) - 1:
        return is_total
    checked = np.zeros(count, bool)
    agrees = np.ones(count, bool)
    for _, column in body.iloc[:, 1:].items():
        read = read_numbers(column)
        values = np.stack([read.with_point, read.with_comma], axis=1)
        above = np.nan_to_num(values[:-count])
        claimed = values[-count:]
        sums = above.sum(axis=0)
        means = sums / max(read.found[:-count].sum(), 1)
        matches = np.isclose(claimed, sums, rtol=0.002) | np.isclose(claimed, means, rtol=0.002, atol=0.005)
        checked |= read.found[-count:]
        agrees &= matches.any(axis=1) | ~read.found[-count:]
    is_total[-count:] = checked & agrees
    return is_total


def _skipped(rows: pd.Index, reason: str) -> str:
    return f"Skipped {rows_named(rows)}: {reason}."
