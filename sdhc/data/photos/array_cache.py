"""Arrays in the cache, which are slow to make."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from sdhc.paths import write_atomically


def recall(path: Path, name: str) -> np.ndarray | None:
    """None if the file is missing or damaged, so that it is made again."""
    try:
        return load_file(path).get(name)
    except (OSError, SafetensorError):
        return None


def keep(path: Path, name: str, array: np.ndarray) -> np.ndarray:
    write_atomically(path, save({name: np.ascontiguousarray(array)}))
    return array
