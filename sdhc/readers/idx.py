"""IDX, the file format of MNIST: a header that gives an array's shape, and then its bytes."""

import gzip
import zlib
from pathlib import Path

import numpy as np

from sdhc.errors import InputError

MAX_BYTES = 2**28
_UNSIGNED_BYTE = 0x08
"""The header's code for the only type of value that is read."""
_AXIS_LENGTH = np.dtype(">u4")


def read_idx(path: Path, dimensions: int) -> np.ndarray:
    """The uint8 array in a plain or gzipped file, which must have that many dimensions."""
    magic_number = bytes([0, 0, _UNSIGNED_BYTE, dimensions])
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            if file.read(len(magic_number)) != magic_number:
                raise ValueError("wrong header")
            shape = np.frombuffer(file.read(dimensions * _AXIS_LENGTH.itemsize), _AXIS_LENGTH).tolist()
            return np.frombuffer(file.read(MAX_BYTES), np.uint8).reshape(shape)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged, over 256 MB or not an IDX file. Fetch it again.") from error
