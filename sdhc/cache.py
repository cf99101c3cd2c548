"""The one cache on disk, for all that can be made again: runs, studies' scores, and photographs' masks and features.

Any number of processes may share it. A full disk or a damaged cache costs time, and never a result.
"""

import functools
import logging
import shutil
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import diskcache

from sdhc.paths import cache_folder

MAX_BYTES = 2**30
_CHECKSUM_BYTES = 4
_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout)


def folder() -> Path:
    return cache_folder() / "results"


def read(keys: Iterable[str]) -> dict[str, bytes]:
    """The contents of those keys that are cached and intact."""
    try:
        with _open(folder()) as cache:
            stored = {key: cache.get(key) for key in keys}
    except _FAULTS as error:
        _recover_from(error)
        return {}
    return {key: value[_CHECKSUM_BYTES:] for key, value in stored.items() if value and _is_intact(value)}


def write(contents: Mapping[str, bytes]) -> None:
    """Cache all of these or, after a kill, none. Past the size limit, what has lain unused longest makes room."""
    try:
        with _open(folder()) as cache, cache.transact():
            for key, content in contents.items():
                cache.set(key, _checksum(content) + content)
    except _FAULTS as error:
        _recover_from(error)


def clear() -> None:
    _open.cache_clear()
    shutil.rmtree(folder(), ignore_errors=True)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def _is_intact(value: bytes) -> bool:
    """diskcache keeps a large value in a file of its own, which a crash can leave short."""
    return value[:_CHECKSUM_BYTES] == _checksum(value[_CHECKSUM_BYTES:])


@functools.cache
def _open(folder: Path) -> diskcache.Cache:
    # SQLite's default journal, unlike diskcache's, also works on the network disks that clusters have.
    return diskcache.Cache(
        folder,
        size_limit=MAX_BYTES,
        eviction_policy="least-recently-used",
        sqlite_journal_mode="truncate",
        sqlite_synchronous=0,
    )


def _recover_from(error: Exception) -> None:
    if type(error) is sqlite3.DatabaseError:  # The file is damaged. A full or busy disk raises a subclass.
        clear()
    else:
        _open.cache_clear()
        _warn_once(f"Could not use the cache in {folder()}: {error}. Results will be made again each time.")


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
