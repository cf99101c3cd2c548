"""Where the shipped files and the user's files are, and how a file is written safely."""

import os
import platform
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs
import psutil

from sdhc.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries app/, assets/ and checkpoints/ inside the package; a checkout has them beside it.
BUNDLE = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
APP = BUNDLE / "app" / "main.py"
ASSETS = BUNDLE / "assets"
CHECKPOINTS = BUNDLE / "checkpoints"


def data_folder() -> Path:
    """What the user saved. Nothing here is ever evicted."""
    home = os.environ.get("SDHC_HOME")
    return Path(home) / "data" if home else platformdirs.user_data_path("sdhc")


def cache_folder() -> Path:
    """What can be made again: downloads, masks, features and cached runs."""
    home = os.environ.get("SDHC_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("sdhc")


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that readers, and a crash, see the old content or the new and nothing between."""
    partial = path.with_name(f".{platform.node()}.{os.getpid()}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_partials(path.parent)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror}. Free some space or choose another folder."
        ) from error


@cache
def _remove_abandoned_partials(folder: Path) -> None:
    """Clear what killed writers on this machine left in a folder. Once in each process is enough."""
    for partial in folder.glob(f".{platform.node()}.*.partial"):
        with suppress(ValueError, OSError):
            if not psutil.pid_exists(int(partial.name.split(".")[-3])):
                partial.unlink()
