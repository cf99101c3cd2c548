"""The named arrays of an NPZ file, in their own shapes. `sdhc.readers.arrays` reads such a file as a table."""

import io
from collections.abc import Sequence

import numpy as np

MAX_UNPACKED_BYTES = 10**9


def read_named_arrays(content: bytes, names: Sequence[str]) -> list[np.ndarray]:
    """The arrays of these names. Nothing is ever unpickled."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than 1 GB")
        return [arrays[name] for name in names]
