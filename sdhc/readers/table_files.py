"""Open a table: a DataFrame, or a file of delimited text, Excel, Parquet or NPZ."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from sdhc.errors import InputError
from sdhc.readers import arrays, limits, workbooks
from sdhc.readers.delimited import SEPARATORS, read_delimited
from sdhc.readers.layout import find_table
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".gz")
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*TEXT, *WORKBOOKS, ".parquet", ".npz")
DEFAULTS = ReadOptions()
# zipfile raises RuntimeError for a password.
_PARSER_ERRORS = (
    CalamineError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
)


def open_table(data: pd.DataFrame | Table | str | Path, options: ReadOptions = DEFAULTS) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        options.refuse_unused("a DataFrame, whose values are taken as they are", "sheet", "encoding", "spellings")
        return Table(data, options)
    if isinstance(data, str | Path):
        return read_table(data, options)
    raise InputError(f"Expected a pandas DataFrame or the path of a file, not {type(data).__name__}.")


def read_table(path: str | Path, options: ReadOptions = DEFAULTS) -> Table:
    """Read a file, whose suffix gives its format."""
    try:
        limits.check_bytes(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            content = file.read(limits.max_bytes() + 1)
    except OSError as error:
        raise InputError(f"Could not open {path}: {error.strerror}. Give the path of a table file.") from error
    return parse_table(content, Path(path).name, options)


def parse_table(content: bytes, name: str, options: ReadOptions = DEFAULTS) -> Table:
    """Read the content of a file called `name`."""
    limits.check_bytes(len(content))
    suffix = suffix_of(name)
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot read '{suffix}' files. Save the table as CSV, TSV, Excel, Parquet or NPZ.")
    if suffix not in WORKBOOKS:
        options.refuse_unused(f"'{name}', which is no workbook", "sheet")
    if suffix not in TEXT:
        options.refuse_unused(f"'{name}', which is no text file", "encoding")
    with _parser_errors_explained(name):
        if suffix in TEXT:
            return _text_table(_unzipped(content) if suffix == ".gz" else content, options)
        if suffix in WORKBOOKS:
            return _sheet_table(content, options)
        notes: list[str] = []
        if suffix == ".parquet":
            frame = arrays.read_parquet(content)
        else:
            frame, notes = arrays.read_npz(content)
    return Table(frame, options, notes, row_numbers=pd.RangeIndex(1, len(frame) + 1))


def suffix_of(name: str) -> str:
    return PurePath(name).suffix.lower() or ".csv"


def sheet_names(content: bytes, name: str) -> list[str]:
    """The sheets that hold something; none if the file is not a workbook."""
    with _parser_errors_explained(name):
        return workbooks.filled_sheets(content) if suffix_of(name) in WORKBOOKS else []


def _unzipped(content: bytes) -> bytes:
    content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.max_bytes() + 1)
    limits.check_bytes(len(content))
    return content


def _text_table(content: bytes, options: ReadOptions) -> Table:
    grid, dialect = read_delimited(content, options)
    layout = find_table(grid, delimited=True)
    note = f"Read as text ({dialect.encoding}), with {SEPARATORS[str(dialect.separator)]} between cells."
    return Table(
        layout.cells.fillna(""), options, [note, *layout.notes], layout.row_numbers, dialect.separator, layout.units
    )


def _sheet_table(content: bytes, options: ReadOptions) -> Table:
    grid, sheet = workbooks.read_sheet(content, options.sheet)
    layout = find_table(grid, delimited=False)
    notes = [f"Read sheet '{sheet}'.", *layout.notes]
    return Table(layout.cells.convert_dtypes(), options, notes, layout.row_numbers, units=layout.units)


@contextmanager
def _parser_errors_explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _PARSER_ERRORS as error:
        raise InputError(
            f"Could not read '{name}': {str(error).strip()}. Check that it is whole, has no password and has the "
            "format that its name says, or save it again as CSV in UTF-8."
        ) from error
