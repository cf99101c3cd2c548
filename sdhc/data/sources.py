"""Official files: checksummed downloads, and the fingerprint that ties a run to their bytes."""

import hashlib
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from sdhc.errors import InputError
from sdhc.paths import cache_folder

DOWNLOAD = "download"
"""The `source` that fetches the official files instead of naming a folder."""


def download(url: str, checksum: str | None, folder: str) -> Path:
    """Fetch a file into the cache once, with a progress bar on a terminal.

    Args:
        url: Where the file is.
        checksum: Such as "md5:f68b...", or None for a zip or rar whose publisher gives none.
        folder: The cache's subfolder.
    """
    import pooch

    name = url.rsplit("/", 1)[-1]
    try:
        path = Path(pooch.retrieve(url, checksum, name, cache_folder() / folder, progressbar=sys.stderr.isatty()))
    except (OSError, ValueError) as error:
        cause = "its checksum was wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"Could not download {url} ({cause}). Try again, or fetch it yourself and name its folder as the source."
        ) from error
    if not checksum and not _is_archive(path):  # Such as a network's sign-in page, which pooch would keep for good.
        path.unlink()
        raise InputError(f"{url} sent something other than an archive. Check the connection, and try again.")
    return path


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith((b"PK", b"Rar!"))


def fingerprint(files: Iterable[Path]) -> str:
    """A digest of the files' bytes, in order, wherever they are kept."""
    digests = (_digest(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


@lru_cache(maxsize=65536)
def _digest(path: Path, _size: int, _modified: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
