"""Read a table from CSV, TSV, Excel, Parquet or NPZ. Nothing is ever unpickled."""

import csv
import gzip
import io
import itertools
import math
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from sdhc.data.tables import limits
from sdhc.data.tables.cells import spell
from sdhc.data.tables.layout import HEAD, find_table
from sdhc.data.tables.table import Table, listed
from sdhc.errors import InputError

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*TEXT, ".gz", *WORKBOOKS, ".parquet", ".npz")
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_DAMAGE = (CalamineError, pa.ArrowException, zipfile.BadZipFile, zlib.error, csv.Error, OSError, EOFError, ValueError)


def open_table(data: pd.DataFrame | Table | str | Path, sheet: str | None = None, decimal: str | None = None) -> Table:
    """A table from a frame or a file."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return Table(data, decimal=decimal)
    if isinstance(data, str | Path):
        return read_table(data, sheet, decimal)
    raise InputError(f"Expected a pandas DataFrame or the path of a file, not {type(data).__name__}.")


def read_table(path: str | Path, sheet: str | None = None, decimal: str | None = None) -> Table:
    """Read a file.

    Args:
        path: The file. Its suffix gives the format.
        sheet: The sheet of a workbook; needed only if several hold something.
        decimal: '.' or ','; needed only if no number in the file settles it.
    """
    try:
        limits.check_bytes(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            content = file.read(limits.most_bytes() + 1)
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Give the path of a table file.") from error
    return parse_table(content, Path(path).name, sheet, decimal)


def parse_table(content: bytes, name: str, sheet: str | None = None, decimal: str | None = None) -> Table:
    """Read the content of a file called `name`, as `read_table` does."""
    limits.check_bytes(len(content))
    suffix = PurePath(name).suffix.lower() or ".csv"
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot read '{suffix}' files. Save the table as CSV, TSV, Excel, Parquet or NPZ.")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"Only a workbook has sheets, and '{name}' is not one. Leave the sheet out.")
    separator: str | None = None
    notes: list[str] = []
    with _reading(name):
        if suffix == ".parquet":
            frame = _parquet(content)
        elif suffix == ".npz":
            frame, notes = _npz(content)
        elif suffix in WORKBOOKS:
            frame, notes = _workbook(content, sheet)
        else:
            if suffix == ".gz":
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.most_bytes() + 1)
                limits.check_bytes(len(content))
            frame, notes, separator = _delimited(content)
    return Table(frame, notes, separator, decimal)


def sheet_names(content: bytes, name: str) -> list[str]:
    """The sheets that hold something; none if the file is not a workbook."""
    if PurePath(name).suffix.lower() not in WORKBOOKS:
        return []
    with _reading(name):
        return _filled_sheets(_open_workbook(content))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_DAMAGE, RuntimeError) as error:  # zipfile raises RuntimeError for a password
        raise InputError(
            f"Could not read '{name}': {str(error).strip()}. Check that it is whole, has no password and has the "
            "format that its name says, or save it again as CSV in UTF-8."
        ) from error


def _delimited(content: bytes) -> tuple[pd.DataFrame, list[str], str]:
    encoding = chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=False)["encoding"]
    if encoding is None:
        raise ValueError("it is not text")
    with io.TextIOWrapper(io.BytesIO(content), encoding) as text:
        head = list(itertools.islice(filter(str.strip, text), HEAD))
        separator, width = _dialect(head)
        multiline = any(line.count('"') % 2 for line in head)
        limits.check_shape(0 if multiline else content.count(b"\n") - 1, width)
        text.seek(0)
        chunks: list[pd.DataFrame] = []
        # One spare column: pandas drops without a word the surplus cells of a chunk's first row.
        for chunk in pd.read_csv(
            text,
            sep=separator,
            names=range(width + 1),
            index_col=False,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
            chunksize=max(2_000_000 // width, 200),
            low_memory=False,
        ):
            limits.check_shape(chunk.index[-1] if len(chunk) else 0, width)
            chunks.append(chunk.apply(lambda column: column.str.strip()))
    grid = pd.concat(chunks)
    frame, notes = find_table(grid.set_axis(grid.index + 1), delimited=True)
    return frame, [f"Read as text ({encoding}), with {SEPARATORS[separator]} between cells.", *notes], separator


def _dialect(lines: list[str]) -> tuple[str, int]:
    """The separator that splits the most lines, and the most evenly, and the width of the widest line."""
    if not lines:
        raise InputError("The file is empty. Choose a file with a header and rows of data.")
    best = (0, ",", 1)
    for separator in SEPARATORS:
        if separator == " " and best[0] > len(lines):
            break
        limits.check_shape(0, min(line.count(separator) for line in lines))
        try:
            rows = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
            widths = Counter(len(row) for row in rows if len(row) > 1)
        except csv.Error:  # a line with none of this separator may be one overlong cell
            continue
        score = widths.total() + max(widths.values(), default=0)
        if score > best[0]:
            best = (score, separator, max(widths))
    return best[1:]


def _open_archive(content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def _open_workbook(content: bytes) -> CalamineWorkbook:
    """Open a workbook, having checked its extent: a sheet is loaded as a full rectangle, however few cells it has."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = _open_archive(content)
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("it is not an Excel workbook")
        for member in archive.infolist():
            letters, rows = set(), 0
            for match in re.finditer(rb'\br=["\']([A-Z]+)(\d+)[^>]*[^/]>', archive.read(member)):
                letters.add(match[1])
                rows = max(rows, int(match[2]))
            columns = [sum((char - 64) * 26**i for i, char in enumerate(reversed(column))) for column in letters]
            limits.check_shape(rows, max(columns, default=0))
    return CalamineWorkbook.from_filelike(io.BytesIO(content))


def _filled_sheets(book: CalamineWorkbook) -> list[str]:
    return [name for name in book.sheet_names if book.get_sheet_by_name(name, load_merged_cells=False).height]


def _workbook(content: bytes, sheet: str | None) -> tuple[pd.DataFrame, list[str]]:
    book = _open_workbook(content)
    if sheet is None:
        filled = _filled_sheets(book) or book.sheet_names[:1]
        if len(filled) > 1:
            raise InputError(f"The workbook has the sheets {listed(filled, 20)}. Choose one (--sheet).")
        sheet = filled[0]
    elif sheet not in book.sheet_names:
        raise InputError(f"There is no sheet '{sheet}'. The sheets are {listed(book.sheet_names, 20)}.")
    page = book.get_sheet_by_name(sheet, load_merged_cells=True)
    rows = page.to_python(skip_empty_area=False)
    grid = pd.DataFrame([[_sheet_cell(value) for value in row] for row in rows], range(1, len(rows) + 1), dtype="str")
    for (top, left), (bottom, _) in page.merged_cell_ranges or ():  # a label merged down several rows belongs to each
        if top < min(bottom, len(grid)) and left < grid.shape[1]:
            grid.iloc[top : bottom + 1, left] = grid.iloc[top, left]
    frame, notes = find_table(grid, delimited=False)
    return frame, [f"Read sheet '{sheet}'.", *notes]


def _sheet_cell(value: object) -> str:
    """A cell as text. A stored 1.234 gains a zero, so that it cannot be taken for a thousand."""
    text = spell(value).strip()
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text


def _parquet(content: bytes) -> pd.DataFrame:
    file = pq.ParquetFile(io.BytesIO(content))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.check_bytes(sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    if nested := [column.name for column in file.schema_arrow if pa.types.is_nested(column.type)]:
        raise InputError(f"Cells of {listed(nested)} hold lists or records. Give each value a column of its own.")
    # One long text repeated in every row is tiny on disk. Kept as a dictionary, it can be measured before it is copied.
    packed = pq.ParquetFile(io.BytesIO(content), read_dictionary=file.schema_arrow.names).read()
    frame = packed.to_pandas(ignore_metadata=True)
    text = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    lengths = ([*map(len, frame[name].cat.categories), 0] for name in text)
    limits.check_bytes(sum(np.take(n, frame[name].cat.codes).sum() for n, name in zip(lengths, text, strict=True)))
    return frame.astype(dict.fromkeys(text, object)).set_axis(range(1, len(frame) + 1))


def _npz(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    """One column for each 1-D array, and columns `name_0`, `name_1`... for an array of more dimensions."""
    archive = _open_archive(content)
    shapes = {}
    for member in archive.namelist():
        with archive.open(member) as file:
            old = np.lib.format.read_magic(file) == (1, 0)
            shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
                file
            )
        if dtype.hasobject:
            raise InputError(
                f"Array '{member}' holds Python objects, which are not safe to load. Save it with .astype(str)."
            )
        limits.check_bytes(math.prod(shape) * dtype.itemsize)
        shapes[member] = shape or (0,)
    rows = max(shapes.values(), key=math.prod, default=(0,))[0]
    used = [member for member, shape in shapes.items() if shape[0] == rows > 0]
    limits.check_shape(rows, sum(math.prod(shapes[member][1:]) for member in used))
    parts = [pd.DataFrame(index=range(rows))]
    for member in used:
        array, name = np.lib.format.read_array(archive.open(member), allow_pickle=False), member.removesuffix(".npy")
        array = array.astype(array.dtype.newbyteorder("=")).reshape(rows, -1)
        if array.dtype.names:
            parts.append(pd.DataFrame(array[:, 0]))
        else:
            names = [f"{name}_{i}" for i in range(array.shape[1])] if array.shape[1] != 1 else [name]
            parts.append(pd.DataFrame(array, columns=names))
    others = [member.removesuffix(".npy") for member in shapes if member not in used]
    notes = [f"Left out arrays that do not have {rows:,} rows: {listed(others)}."] if others else []
    return pd.concat(parts, axis=1).set_axis(range(1, rows + 1)), notes
