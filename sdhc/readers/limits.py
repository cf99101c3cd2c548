"""How large a table or an archive may be. Each check runs before the memory that it protects is taken."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sdhc.errors import InputError

MAX_BYTES = 500_000_000  # of a file, and of what it unpacks to
MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 30_000_000  # of a file, and of the features made from it
MAX_ARCHIVE_BYTES = 20 * 10**9  # of what a zip of images or recordings unpacks to

_divisor = ContextVar("divisor", default=1)


class TooLargeError(InputError):
    """Input is past one of the limits that `divided_by` lowers."""


@contextmanager
def divided_by(divisor: int) -> Iterator[None]:
    """Lower the limits on bytes and cells in this thread, as a server does for its visitors."""
    token = _divisor.set(divisor)
    try:
        yield
    finally:
        _divisor.reset(token)


def max_bytes() -> int:
    return MAX_BYTES // _divisor.get()


def max_archive_bytes() -> int:
    """Under lowered limits, an archive may unpack to no more than a table."""
    return MAX_ARCHIVE_BYTES if _divisor.get() == 1 else max_bytes()


def checked_zip(content: bytes) -> zipfile.ZipFile:
    """The zip behind a table, such as a workbook."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def check_bytes(size: int) -> None:
    if size > max_bytes():
        raise TooLargeError(
            f"The file holds more than the limit of {max_bytes() // 10**6} MB, packed or unpacked. "
            "Save a sample of its rows, or only the columns you need."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS // _divisor.get(), "cells"),
    ):
        if count > limit:
            error = TooLargeError if what == "cells" else InputError
            raise error(
                f"The table has {count:,} {what} or more, and the limit is {limit:,}. "
                "Save a sample of its rows, or only the columns you need."
            )
