"""The records of finished runs, by config key. A study that is started again takes up where this ends."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager

from sdhc.errors import InputError
from sdhc.paths import cache_folder
from sdhc.studies.measures import Record


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "scores.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, record TEXT NOT NULL)")
            yield connection
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Could not keep scores in {path}: {error}. Free some space, delete that file if it is damaged, "
            "or run without the cache."
        ) from error


def read(keys: Iterable[str]) -> dict[str, Record]:
    with _transaction() as connection:
        rows = (connection.execute("SELECT key, record FROM records WHERE key = ?", (key,)).fetchone() for key in keys)
        return {key: json.loads(record) for key, record in filter(None, rows)}


def write(records: Mapping[str, Record]) -> None:
    """All of them or, after a kill, none."""
    with _transaction() as connection:
        rows = ((key, json.dumps(record)) for key, record in records.items())
        connection.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)
