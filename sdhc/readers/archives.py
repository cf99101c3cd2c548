"""The files in a folder or a zip, read where they are. No name in a zip is ever used as a path on disk."""

import io
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from sdhc.errors import InputError
from sdhc.readers import limits

MAX_FILES = 500_000
MAX_BYTES_IN_MEMORY = 2 * 10**9
MAX_NESTING = 3

# zipfile reports a password as RuntimeError.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class ArchiveMember:
    """One file, named by its path below the folder or zip that holds it."""

    path: PurePosixPath
    size: int
    opener: Callable[[], IO[bytes]]
    file: Path | None = None
    """Where it is on disk, unless it is in a zip."""

    @classmethod
    def on_disk(cls, file: Path, below: Path) -> "ArchiveMember":
        path = PurePosixPath(file.relative_to(below).as_posix())
        return cls(path, file.stat().st_size, lambda: file.open("rb"), file)

    @classmethod
    def in_memory(cls, path: PurePosixPath, content: bytes) -> "ArchiveMember":
        return cls(path, len(content), partial(io.BytesIO, content))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except _UNREADABLE as error:
            raise InputError(f"Could not read {self.path} ({error}). Copy or download it again.") from error

    def read(self, limit: int = MAX_BYTES_IN_MEMORY) -> bytes:
        """The whole file, unless it is larger than `limit` bytes."""
        if self.size > limit:
            raise limits.TooLargeError(
                f"{self.path} holds {self.size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB a file."
            )
        with self.open() as file:
            # Asking for the declared size stops a zip that lies about it from unpacking any further.
            return file.read(self.size)


@dataclass(frozen=True)
class Upload:
    """A zip that is held in memory."""

    name: str
    content: bytes


def members(source: Path | Upload, enter: Callable[[PurePosixPath], bool] = lambda _: False) -> Iterator[ArchiveMember]:
    """Every visible file in a folder or zip, in order of name.

    Args:
        source: The folder or zip.
        enter: Picks the zips inside it whose own files are listed in their place.
    """
    if isinstance(source, Upload):
        found = _list_zip(io.BytesIO(source.content), source.name, PurePosixPath())
    elif source.is_file():
        found = _list_zip(source, source.name, PurePosixPath())
    else:
        found = [ArchiveMember.on_disk(file, source) for file in files_on_disk(source)]
    return _expand_inner_zips(found, enter, MAX_NESTING)


def files_on_disk(source: Path) -> list[Path]:
    """The visible files below a folder, in order of name, or the one file that was named."""
    if not source.exists():
        raise InputError(f"{source} does not exist. Name a folder or a zip file.")
    if source.is_file():
        return [source]
    paths = list(islice(source.rglob("*"), MAX_FILES + 1))
    _check_count(len(paths), str(source))
    return sorted(path for path in paths if path.is_file() and _visible(path.relative_to(source)))


def _visible(path: PurePath) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _expand_inner_zips(
    found: list[ArchiveMember], enter: Callable[[PurePosixPath], bool], depth: int
) -> Iterator[ArchiveMember]:
    for member in sorted(found, key=lambda member: member.path):
        if not _visible(member.path):
            continue
        if depth and member.path.suffix.lower() == ".zip" and enter(member.path):
            yield from _expand_inner_zips(_list_inner_zip(member), enter, depth - 1)
        else:
            yield member


def _list_inner_zip(member: ArchiveMember) -> list[ArchiveMember]:
    """A zip may be of any size, so it is not read into memory. One inside another is copied to a nameless file."""
    if member.file is not None:
        return _list_zip(member.file, str(member.path), member.path)
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with member.open() as stream:
        shutil.copyfileobj(stream, copy)
    return _list_zip(copy, str(member.path), member.path, on_release=copy.close)


def _list_zip(
    file: Path | IO[bytes], name: str, below: PurePosixPath, on_release: Callable[[], None] = lambda: None
) -> list[ArchiveMember]:
    try:
        archive = zipfile.ZipFile(file)
    except _UNREADABLE as error:
        raise InputError(f"{name} is not a readable zip file ({error}). Name a folder or a whole zip.") from error
    weakref.finalize(archive, on_release)  # The members keep the archive alive.
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    _check_count(len(entries), name)
    size = sum(entry.file_size for entry in entries)
    max_size = limits.max_archive_bytes()
    if size > max_size:
        raise limits.TooLargeError(
            f"{name} unpacks to {size / 1e6:,.0f} MB; the limit is {max_size / 1e6:,.0f} MB. Zip a part of it."
        )
    # zipfile can bound how far it unpacks for these two methods only.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InputError(f"{name} uses an unusual compression method. Unpack it, or zip it with the default (deflate).")
    return [
        ArchiveMember(below / _checked_path(entry, name), entry.file_size, partial(archive.open, entry))
        for entry in entries
    ]


def _checked_path(entry: zipfile.ZipInfo, name: str) -> PurePosixPath:
    path = PurePosixPath(entry.filename.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise InputError(f"{name} holds {entry.filename}, which points outside it. Zip the folder again.")
    return path


def _check_count(count: int, name: str) -> None:
    if count > MAX_FILES:
        raise InputError(f"{name} holds more than {MAX_FILES:,} files. Name a smaller folder or zip.")
