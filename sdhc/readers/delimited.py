"""Text with a separator between its cells, as a grid of cells."""

import csv
import io
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator

import chardet
import pandas as pd

from sdhc.errors import InputError
from sdhc.readers import limits
from sdhc.readers.layout import HEAD_ROWS
from sdhc.readers.options import Dialect, ReadOptions

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
CELLS_AT_ONCE = 200_000
"""A cell takes ten times the memory as a Python string, so only this many are ever held that way."""
_END_OF_FILE = "\0end\0"
_STARTS_AS_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")


def read_delimited(content: bytes, options: ReadOptions) -> tuple[pd.DataFrame, Dialect]:
    """Every cell as written, indexed by line number. Where a line is short of cells, the rest are missing."""
    encoding = options.encoding or _detect_encoding(content, options.earlier)
    try:
        with io.TextIOWrapper(io.BytesIO(content), encoding, newline="") as text:
            if text.read(1) != "\N{BYTE ORDER MARK}":
                text.seek(0)
            head = list(itertools.islice(text, HEAD_ROWS))
            separator = _find_separator([line for line in head if line.strip()])
            _check_estimated_shape(content, head, separator)
            padded = separator == " " or any(f'{separator} "' in line for line in head)
            grid = _to_grid(_records(itertools.chain(head, text), separator, padded))
    except UnicodeError as error:
        raise InputError(
            f"The file is not all in the encoding {encoding}. Name its encoding (such as --encoding cp1251), "
            "or save it again as CSV in UTF-8."
        ) from error
    return grid, Dialect(separator=separator, encoding=encoding)


def _check_estimated_shape(content: bytes, head: list[str], separator: str) -> None:
    """Refuse a table that is too large before parsing it, where its lines can be counted as rows."""
    quotes_span_lines = any(line.count('"') % 2 for line in head)
    if not quotes_span_lines:
        columns = statistics.median_low(line.count(separator) for line in head) + 1
        limits.check_shape(content.count(b"\n") - 1, columns)


def _detect_encoding(content: bytes, earlier: Dialect | None) -> str:
    """Left to choose among all encodings, chardet takes ordinary Windows-1252 for Baltic."""
    legacy = "cp1252"
    candidates = ["utf-8", "utf-8-sig", "utf-16", legacy]
    found = chardet.detect(content, include_encodings=candidates, max_bytes=len(content) + 1, compat_names=False)
    if found["encoding"] is None:
        raise ValueError("it is not text")
    # Any one-byte encoding passes for Windows-1252, so an earlier file's is the better guess.
    if found["encoding"] == legacy and earlier is not None and earlier.encoding:
        return earlier.encoding
    return found["encoding"]


def _find_separator(lines: list[str]) -> str:
    """The one that splits the most lines, and the most evenly."""
    if not lines:
        raise InputError("The file is empty. Choose a file with a header and rows of data.")
    best = ","
    best_score = 0
    for separator in SEPARATORS:
        if separator == " " and best_score > len(lines):
            break  # Spaces also occur within cells, so they count only if nothing else splits the lines well.
        limits.check_shape(0, min(line.count(separator) for line in lines))
        try:
            cell_counts = [len(_split(line, separator)) for line in lines]
        except csv.Error:  # A line with none of this separator may be one overlong cell.
            continue
        widths = Counter(count for count in cell_counts if count > 1)
        score = widths.total() + max(widths.values(), default=0)
        if score > best_score:
            best = separator
            best_score = score
    return best


def _split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _records(lines: Iterable[str], separator: str, padded: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line number and its cells. A quoted cell may hold line breaks, but not other rows."""
    lines_of_row: list[str] = []

    def recorded_lines() -> Iterator[str]:
        for line in itertools.chain(lines, [_END_OF_FILE]):
            if len(line) > limits.MAX_COLUMNS and separator != " ":
                limits.check_shape(0, line.count(separator))
            lines_of_row.append(line)
            yield line.strip() + "\n" if separator == " " else line

    number = 1
    try:
        for cells in csv.reader(recorded_lines(), delimiter=separator, skipinitialspace=padded):
            if len(lines_of_row) > 1 and _swallows_rows(lines_of_row, separator):
                raise csv.Error
            if lines_of_row[0] != _END_OF_FILE:
                yield number, cells
            number += len(lines_of_row)
            lines_of_row.clear()
    except csv.Error:
        raise InputError(
            f'Line {number} opens a quote (") that does not close in its cell, which would swallow the rows below. '
            'Remove it, or put the cell in quotes and write its own quote twice ("").'
        ) from None


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether a cell's later lines run to the file's end, or have cells and numbers where its first line has them."""
    if lines[-1] == _END_OF_FILE:
        return True
    first, *later = (_split(_without_last_quote(line), separator) for line in lines)
    return len(first) > 1 and any(_same_shape(first, cells) for cells in later)


def _without_last_quote(line: str) -> str:
    before, _, after = line.rpartition('"')
    return before + after if line.count('"') % 2 else line


def _same_shape(first: list[str], other: list[str]) -> bool:
    if len(first) != len(other):
        return False
    both_filled = [(a, b) for a, b in zip(first, other, strict=True) if a and b]
    differences = sum(bool(_STARTS_AS_NUMBER.match(a)) != bool(_STARTS_AS_NUMBER.match(b)) for a, b in both_filled)
    return differences <= len(first) // 4  # The stray quote's own cell may differ, or one may say "NA".


def _to_grid(records: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    parts: list[pd.DataFrame] = []
    row_count = 0
    width = 1
    while True:
        batch_size = CELLS_AT_ONCE // width if parts else HEAD_ROWS
        batch = dict(itertools.islice(records, batch_size))
        if not batch:
            return pd.concat(parts)
        row_count += len(batch)
        width = max(width, *map(len, batch.values()))
        limits.check_shape(row_count - 1, width)
        columns = dict(enumerate(itertools.zip_longest(*batch.values())))
        parts.append(pd.DataFrame(columns, list(batch), dtype="str"))
