"""Find the table in a sheet that was laid out for people: under a title, with blank rows and repeated headers.

A row under the header is skipped only on evidence that it is no data. Any other row is kept, however empty.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdhc.errors import InputError
from sdhc.readers.cells import MISSING, MISSING_AMONG_NUMBERS, as_text, rows_named
from sdhc.readers.dates import is_date
from sdhc.readers.numbers import Numbers, read_numbers

HEAD_ROWS = 200
"""The header is looked for in this many filled rows."""
_MAX_TITLE_ROWS = 10
_MIN_ROWS_FOR_UNITS = 6
_MAX_TOTAL_ROWS = 5
_TOTAL_TOLERANCE = 0.002
_ROUNDING_TOLERANCE = 0.005
"""A mean is often rounded to two decimals."""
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


@dataclass(frozen=True)
class _Header:
    names: list[str]
    """All empty if the file has no header."""
    first_data_row: int
    notes: list[str]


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

    header = _find_header(text.iloc[:HEAD_ROWS])
    names = header.names
    notes = list(header.notes)
    body = text.loc[header.first_data_row :]
    header_width = len(names)
    if any(names):
        header_width = int(cell_counts[cell_counts.index < header.first_data_row].iloc[-1])
    if header_width == len(names) - 1 and _has_row_names(body, cell_counts[body.index] > header_width):
        names = ["", *names[:-1]]
        notes.append("The header has one name too few, so the first column is taken for the names of the rows.")
    used_columns = (body != "").any().to_numpy() | (np.array(names) != "")
    names = [name for name, used in zip(names, used_columns, strict=True) if used]
    body = body.loc[:, used_columns]

    shorter_than_header = cell_counts[body.index].to_numpy() < header_width
    skipped_by_reason = _rows_without_data(body, names, shorter_than_header)
    notes += [_skipped(body.index[rows], reason) for reason, rows in skipped_by_reason.items() if rows.any()]
    blank_rows = grid.index[~has_content & (grid.index < text.index[-1])]
    if len(blank_rows):
        notes.append(_skipped(blank_rows, "blank"))
    units = body.iloc[0].tolist() if skipped_by_reason["units"].any() else []
    is_skipped = np.logical_or.reduce(list(skipped_by_reason.values()))
    body = body.loc[~is_skipped]
    if delimited:
        _check_for_extra_cells(body, names)

    # pandas passes over empty lines, and numbers every other row under the header.
    is_empty_line = ~has_content & (cell_counts <= 1)
    numbered_by_pandas = grid.index[(grid.index >= header.first_data_row) & ~is_empty_line]
    cells = grid.loc[body.index, used_columns].set_axis(names, axis=1)
    cells = cells.set_axis(numbered_by_pandas.get_indexer(body.index))
    return Layout(cells, row_numbers=body.index, units=units, notes=notes)


def _rows_without_data(body: pd.DataFrame, names: list[str], shorter_than_header: np.ndarray) -> dict[str, np.ndarray]:
    """Masks of the rows to skip, by the reason that a note gives."""
    repeated_header = _repeats_header(body, names)
    return {
        "the header again": repeated_header,
        "only a heading or a remark": _remarks(body, repeated_header, shorter_than_header),
        "totals": _totals(body),
        "units": _units_row(body),
    }


def _check_for_extra_cells(body: pd.DataFrame, names: list[str]) -> None:
    """A stray separator pushes a row's last cell into a column that the header does not name."""
    if not any(names) or names[-1]:
        return
    overflows = body.iloc[:, -1] != ""
    if overflows.any():
        raise InputError(
            f"Row {overflows.idxmax()} has more cells than the header has names. "
            "Give every column a name, and put quotes around any text that holds the separator."
        )


def _find_header(head: pd.DataFrame) -> _Header:
    sample = head.iloc[:, :HEAD_ROWS]
    numeric = _is_number(sample)
    position = _header_position((head != "").to_numpy(bool), numeric)
    notes = [_skipped(head.index[:position], "above the header")] if position else []
    if _is_data(sample.iloc[position:], numeric[position:]):
        notes.append("The first row holds data, not names, so the columns are called 'column 1', 'column 2' and so on.")
        return _Header([""] * head.shape[1], head.index[position], notes)
    return _Header(head.iloc[position].tolist(), head.index[position] + 1, notes)


def _is_number(text: pd.DataFrame) -> np.ndarray:
    return read_numbers(pd.Series(text.to_numpy().ravel(), dtype="str")).found.reshape(text.shape)


def _header_position(filled: np.ndarray, numeric: np.ndarray) -> int:
    """The first row about as full as the data, or a fuller row of words just below it, as under a two-cell title."""
    widths = filled.sum(axis=1)
    has_numbers = numeric.any(axis=1)
    data_width = np.quantile(widths, 0.75)
    header = int(np.argmax(widths > data_width / 2))
    for row in range(header + 1, min(header + _MAX_TITLE_ROWS, len(widths) - 1)):
        data_has_begun = has_numbers[row] and widths[row] >= np.median(widths)
        if data_has_begun:
            break
        is_words_above_numbers = not has_numbers[row] and has_numbers[row + 1 :].any()
        if is_words_above_numbers and widths[row] > widths[header]:
            header = row
    return header


def _is_data(head: pd.DataFrame, numeric: np.ndarray) -> bool:
    """Whether the first row looks like those below: numbers above numbers, and labels that occur again."""
    first_row = head.iloc[0]
    filled_cells = first_row[first_row != ""].tolist()
    is_pandas_default_header = filled_cells == [str(number) for number in range(len(filled_cells))]
    if len(head) < 2 or not numeric[0].any() or is_pandas_default_header:
        return False
    recurs = (head.iloc[1:] == first_row).any()
    is_missing = first_row.str.lower().isin(MISSING | MISSING_AMONG_NUMBERS)
    return bool((numeric[0] | recurs | is_missing | is_date(first_row)).all())


def _has_row_names(body: pd.DataFrame, longer_than_header: pd.Series) -> bool:
    """R's write.table gives every row a name of its own, and that column no name."""
    ends_in_separator = (body.iloc[:, -1] == "").all()
    return bool(longer_than_header.all() and not ends_in_separator and body.iloc[:, 0].is_unique)


def _repeats_header(body: pd.DataFrame, names: list[str]) -> np.ndarray:
    matches = np.full(len(body), any(names))
    for position, name in enumerate(names):
        if name and matches.any():
            matches[matches] = (body.iloc[:, position][matches].str.lower() == name.lower()).to_numpy()
    return matches


def _remarks(body: pd.DataFrame, repeated_header: np.ndarray, shorter_than_header: np.ndarray) -> np.ndarray:
    """Words alone in a row where no label belongs, and comments that start with '#'."""
    first_column = body.iloc[:, 0]
    is_comment = first_column.str.startswith("#").to_numpy() & shorter_than_header
    only_first_filled = (body.iloc[:, 1:] == "").all(axis=1).to_numpy()
    if body.shape[1] <= 2 or not only_first_filled.any():
        return is_comment
    is_words = read_numbers(first_column).unreadable & ~is_date(first_column).to_numpy()
    above_header = np.append(repeated_header[1:], False)
    words_are_unusual = is_words.mean() < 0.5
    out_of_place = shorter_than_header | above_header | words_are_unusual
    return is_comment | (only_first_filled & is_words & out_of_place)


def _units_row(body: pd.DataFrame) -> np.ndarray:
    """The first row, if it has words or dashes above numbers, and neither a number nor a label that occurs again."""
    is_units = np.zeros(len(body), bool)
    head = body.iloc[:HEAD_ROWS, :HEAD_ROWS]
    if len(head) < _MIN_ROWS_FOR_UNITS:
        return is_units
    numeric = _is_number(head)
    first_row = head.iloc[0]
    dashes = first_row.isin(["", "-", "–"])
    if numeric[0].any():
        return is_units
    recurs = (head.iloc[1:] == first_row).any()
    if (recurs & ~dashes).any():
        return is_units
    above_numbers = first_row[numeric[1:].mean(axis=0) > 0.5]
    is_units[0] = dashes.all() or read_numbers(above_numbers.astype("str")).unreadable.any()
    return is_units


def _totals(body: pd.DataFrame) -> np.ndarray:
    """The last rows, if they are named as totals and their numbers are the sums or means of those above."""
    is_total = np.zeros(len(body), bool)
    named_as_total = body.iloc[-_MAX_TOTAL_ROWS:, 0].str.lower().str.fullmatch(_TOTAL_NAMES).to_numpy(bool)
    count = len(list(itertools.takewhile(bool, reversed(named_as_total))))
    if not 0 < count < len(body) - 1:
        return is_total
    has_number = np.zeros(count, bool)
    all_agree = np.ones(count, bool)
    for _, column in body.iloc[:, 1:].items():
        numbers = read_numbers(column)
        is_number = numbers.found[-count:]
        has_number |= is_number
        all_agree &= ~is_number | _is_sum_or_mean(numbers, count)
    is_total[-count:] = has_number & all_agree
    return is_total


def _is_sum_or_mean(numbers: Numbers, count: int) -> np.ndarray:
    """Which of a column's last `count` numbers are the sum or the mean of the rest, under either decimal mark."""
    values = np.stack([numbers.with_point, numbers.with_comma], axis=1)
    claimed = values[-count:]
    sums = np.nan_to_num(values[:-count]).sum(axis=0)
    means = sums / max(numbers.found[:-count].sum(), 1)
    is_sum = np.isclose(claimed, sums, rtol=_TOTAL_TOLERANCE)
    is_mean = np.isclose(claimed, means, rtol=_TOTAL_TOLERANCE, atol=_ROUNDING_TOLERANCE)
    return (is_sum | is_mean).any(axis=1)


def _skipped(rows: pd.Index, reason: str) -> str:
    return f"Skipped {rows_named(rows)}: {reason}."
