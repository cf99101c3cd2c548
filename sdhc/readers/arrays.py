"""Tables in Parquet and NPZ files, whose columns come typed. Nothing is ever unpickled."""

import io
import math
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sdhc.errors import InputError
from sdhc.readers import limits
from sdhc.readers.cells import listed


def read_parquet(content: bytes) -> pd.DataFrame:
    file = pq.ParquetFile(io.BytesIO(content))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.check_bytes(sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
    nested = [column.name for column in file.schema_arrow if pa.types.is_nested(column.type)]
    if nested:
        raise InputError(f"Cells of {listed(nested)} hold lists or records. Give each value a column of its own.")
    # One long text repeated in every row is tiny on disk. Kept as a dictionary, it can be measured before it is copied.
    packed = pq.ParquetFile(io.BytesIO(content), read_dictionary=file.schema_arrow.names).read()
    frame = packed.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    text_columns = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    limits.check_bytes(sum(_unpacked_size(frame[name]) for name in text_columns))
    frame = frame.astype(dict.fromkeys(text_columns, object))
    # The rows keep the labels that pandas saved with them.
    saved_index = packed.select(_index_columns(packed)).to_pandas().index
    return frame.set_axis(saved_index) if len(saved_index) == len(frame) else frame


def _index_columns(table: pa.Table) -> list[str]:
    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in described if name in table.column_names]


def _unpacked_size(column: pd.Series) -> int:
    lengths = [*map(len, column.cat.categories), 0]  # The last serves the code -1, of a missing cell.
    return int(np.take(lengths, column.cat.codes).sum())


def read_npz(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    """One column for each 1-D array, and `name_0`, `name_1`... for an array of more dimensions; and notes."""
    archive = limits.checked_zip(content)
    shapes = {member: _checked_shape(archive, member) for member in archive.namelist()}
    largest_shape = max(shapes.values(), key=math.prod, default=(0,))
    rows = largest_shape[0]
    used = [member for member, shape in shapes.items() if shape[0] == rows > 0]
    limits.check_shape(rows, sum(math.prod(shapes[member][1:]) for member in used))
    frame = pd.concat([pd.DataFrame(index=range(rows)), *(_columns(archive, member) for member in used)], axis=1)
    unused = [member.removesuffix(".npy") for member in shapes if member not in used]
    notes = [f"Left out arrays that do not have {rows:,} rows: {listed(unused)}."] if unused else []
    return frame, notes


def _checked_shape(archive: zipfile.ZipFile, member: str) -> tuple[int, ...]:
    with archive.open(member) as file:
        first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"Array '{member}' holds Python objects, which are not safe to load. Save it with .astype(str)."
        )
    limits.check_bytes(math.prod(shape) * dtype.itemsize)
    return shape or (0,)


def _columns(archive: zipfile.ZipFile, member: str) -> pd.DataFrame:
    array = np.lib.format.read_array(archive.open(member), allow_pickle=False)
    array = array.astype(array.dtype.newbyteorder("=")).reshape(len(array), -1)
    if array.dtype.names:
        return pd.DataFrame(array[:, 0])
    name = member.removesuffix(".npy")
    if array.shape[1] <= 1:
        return pd.DataFrame(array, columns=[name])
    return pd.DataFrame(array, columns=[f"{name}_{number}" for number in range(array.shape[1])])
