"""MFD (Lessmeier et al., 2016): bearing vibration at 64 kHz, for 3 kinds of health and 4 operating conditions."""

import io
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Recording, Windows, cut_windows
from sdhc.errors import InputError

# The paper names no bearings. One healthy and ten with real damage, four recordings each, give 10,912 windows;
# Table 17 has 10,916.
_BEARINGS = ("K001", "KA04", "KA15", "KA16", "KA22", "KA30", "KI04", "KI14", "KI16", "KI18", "KI21")
URLS = tuple(f"https://groups.uni-paderborn.de/kat/BearingDataCenter/{bearing}.rar" for bearing in _BEARINGS)
FAULTS = ("healthy", "inner damage", "outer damage")

_KINDS = "0IA"
_TAKES = "_[1-4].mat"
_VIBRATION = 6
_SAMPLES = 2


def read(source: Path) -> Windows:
    """Read the first four recordings of each bearing and condition, from `.rar` or `.mat` files.

    A damaged recording is skipped with a note, since the official KA08 holds one.
    """
    found = _recordings(source)
    for archive in sorted(source.rglob(f"K[{_KINDS}][0-9][0-9].rar")):
        if not any(archive.stem in name for name in found):
            found |= _unpacked(archive)
    whole = [recording for _, recording in sorted(found.items()) if isinstance(recording, Recording)]
    damaged = [name for name, recording in sorted(found.items()) if recording is None]
    if not whole:
        but = f" that can be read ({damaged[0]}.mat is damaged)" if damaged else ""
        raise missing(source, f"MFD's <bearing>.rar or <condition>_<bearing>_<n>.mat{but}")
    notes = tuple(f"Skipped {name}.mat, which is damaged." for name in damaged)
    return replace(cut_windows(whole, 5120, 4096), notes=notes)


def _recordings(source: Path) -> dict[str, Recording | None]:
    """By name; None for a damaged file."""
    from scipy.io.matlab import MatReadError, loadmat

    found: dict[str, Recording | None] = {}
    for file, match in find(source, rf"(N\d\d_M\d\d_F\d\d)_K([{_KINDS}])\d\d{_TAKES}$", "^K"):
        name = file.path.stem
        content = file.read()
        found[name] = None
        with suppress(InputError), parsing(file.path, f"a MATLAB variable {name} with a field Y", MatReadError):
            channels = loadmat(io.BytesIO(content))[name]["Y"][0, 0].ravel()
            signal = np.asarray(channels[_VIBRATION][_SAMPLES], dtype=np.float32).reshape(-1, 1)
            found[name] = Recording(signal, _KINDS.index(match[2].upper()), match[1].upper())
    return found


def _unpacked(archive: Path) -> dict[str, Recording | None]:
    # On Windows and macOS, tar is bsdtar. It refuses paths that leave the folder.
    program = shutil.which("bsdtar") or "tar"
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = [program, "-xf", str(archive.resolve()), "-C", folder, f"*{_TAKES}"]
            subprocess.run(command, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise InputError(
                f"Could not unpack {archive}. Install bsdtar (libarchive-tools on Debian), or unpack it where it lies."
            ) from error
        return _recordings(Path(folder))
