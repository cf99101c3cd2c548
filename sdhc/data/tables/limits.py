"""How large a table may be. Each check runs before the memory that it protects is taken."""

from sdhc.errors import InputError

MAX_BYTES = 500_000_000  # of a file, and of what it unpacks to
MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 30_000_000  # of a file, and of the features made from it
MAX_CLASSES = 200
MAX_NUISANCE_VALUES = 200


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES // 10**6} MB, packed or unpacked. "
            "Save a sample of its rows, or only the columns you need."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has {count:,} {what} or more, and the limit is {limit:,}. "
                "Save a sample of its rows, or only the columns you need."
            )
