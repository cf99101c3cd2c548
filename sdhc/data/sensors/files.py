"""What the four readers share: finding official files, and naming the one that cannot be parsed."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sdhc.errors import InputError
from sdhc.readers.archives import ArchiveMember, members


def find(source: Path, pattern: str, zips: str) -> Iterator[tuple[ArchiveMember, re.Match[str]]]:
    """The files whose paths match `pattern`, looking inside the zips whose names match `zips`."""
    for file in members(source, lambda path: bool(re.search(zips, path.name, re.IGNORECASE))):
        match = re.search(pattern, str(file.path), re.IGNORECASE)
        if match:
            yield file, match


def missing(source: Path, what: str) -> InputError:
    return InputError(f"{source} does not hold {what}. Name the folder of official files; see docs/sensors.md.")


@contextmanager
def parsing(name: object, expected: str, *parser_errors: type[Exception]) -> Iterator[None]:
    """Turn a parser's error into a message that names the file."""
    parser_errors += (ValueError, LookupError, TypeError, OSError, EOFError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except InputError:
        raise
    except parser_errors as error:
        raise InputError(f"{name} should hold {expected}, but does not ({error}). Download it again.") from error
