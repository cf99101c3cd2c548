"""RAR archives, which only another program can unpack."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sdhc.errors import InputError


@contextmanager
def unpacked(archive: Path, pattern: str) -> Iterator[Path]:
    """A temporary folder with those of the archive's files that match a shell pattern."""
    # On Windows and macOS, tar is bsdtar. It refuses paths that leave the folder.
    program = shutil.which("bsdtar") or "tar"
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "-xf", str(archive.resolve()), "-C", folder, pattern]
        try:
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(
                f"Could not unpack {archive}. Install bsdtar (libarchive-tools on Debian), or unpack it where it lies."
            ) from error
        yield Path(folder)
