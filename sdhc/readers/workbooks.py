"""A sheet of an Excel workbook, as a grid of cells."""

import io
import re
import zipfile

import pandas as pd
from python_calamine import CalamineWorkbook

from sdhc.errors import InputError
from sdhc.readers import limits
from sdhc.readers.cells import listed, spell


def filled_sheets(content: bytes) -> list[str]:
    return _filled_sheets(_open(content))


def read_sheet(content: bytes, sheet: str | None) -> tuple[pd.DataFrame, str]:
    """The cells, indexed by row number, and the sheet's name. Numbers stay numbers, and all else is text."""
    book = _open(content)
    if sheet is None:
        filled = _filled_sheets(book) or book.sheet_names[:1]
        if len(filled) > 1:
            raise InputError(f"The workbook has the sheets {listed(filled, 20)}. Choose one (--sheet).")
        sheet = filled[0]
    elif sheet not in book.sheet_names:
        raise InputError(f"There is no sheet '{sheet}'. The sheets are {listed(book.sheet_names, 20)}.")
    worksheet = book.get_sheet_by_name(sheet, load_merged_cells=True)
    rows = [[_cell(value) for value in row] for row in worksheet.to_python(skip_empty_area=False)]
    grid = pd.DataFrame(rows, range(1, len(rows) + 1), dtype=object)
    # A label that is merged down several rows belongs to each.
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges or ():
        if top < min(bottom, len(grid)) and left < grid.shape[1]:
            grid.iloc[top : bottom + 1, left] = grid.iloc[top, left]
    return grid, sheet


def _cell(value: object) -> int | float | str | None:
    if type(value) in (int, float):
        text = spell(value)
        return int(text) if text.removeprefix("-").isdigit() else float(text)
    return spell(value) or None


def _filled_sheets(book: CalamineWorkbook) -> list[str]:
    return [name for name in book.sheet_names if book.get_sheet_by_name(name, load_merged_cells=False).height]


def _open(content: bytes) -> CalamineWorkbook:
    """Open a workbook, having checked its extent: a sheet is loaded as a full rectangle, however few cells it has."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = limits.checked_zip(content)
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it is not an Excel workbook")
        for member in archive.infolist():
            _check_extent(archive.read(member))
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _check_extent(xml: bytes) -> None:
    column_names: set[bytes] = set()
    last_row = 0
    for match in re.finditer(rb'\br=["\'](?P<column>[A-Z]+)(?P<row>\d+)[^>]*[^/]>', xml):
        column_names.add(match["column"])
        last_row = max(last_row, int(match["row"]))
    limits.check_shape(last_row, max(map(_column_number, column_names), default=0))


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
