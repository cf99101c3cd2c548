"""MFD (Lessmeier et al., 2016): bearing vibration at 64 kHz, for 3 kinds of health and 4 operating conditions."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Recording, Windows, cut_windows
from sdhc.errors import InputError
from sdhc.readers import rar

# The paper names no bearings. One healthy and ten with real damage, four recordings each, give 10,912 windows;
# Table 17 has 10,916.
_BEARINGS = ("K001", "KA04", "KA15", "KA16", "KA22", "KA30", "KI04", "KI14", "KI16", "KI18", "KI21")
URLS = tuple(f"https://groups.uni-paderborn.de/kat/BearingDataCenter/{bearing}.rar" for bearing in _BEARINGS)
FAULTS = ("healthy", "inner damage", "outer damage")

_FAULT_LETTERS = "0IA"
"""The second character of a bearing's name, for each of FAULTS."""
_FIRST_FOUR = "_[1-4].mat"
_FILE_NAME = rf"(?P<condition>N\d\d_M\d\d_F\d\d)_K(?P<fault>[{_FAULT_LETTERS}])\d\d{_FIRST_FOUR}$"
_VIBRATION_CHANNEL = 6
_SAMPLES_FIELD = 2
_WINDOW = 5120
_STEP = 4096


def read(source: Path) -> Windows:
    """Read the first four recordings of each bearing and condition, from `.rar` or `.mat` files.

    A damaged recording is skipped with a note, since the official KA08 holds one.
    """
    found = _recordings(source)
    for archive in sorted(source.rglob(f"K[{_FAULT_LETTERS}][0-9][0-9].rar")):
        if not any(archive.stem in name for name in found):
            with rar.unpacked(archive, f"*{_FIRST_FOUR}") as folder:
                found |= _recordings(folder)
    intact = [recording for _, recording in sorted(found.items()) if isinstance(recording, Recording)]
    damaged = [name for name, recording in sorted(found.items()) if recording is None]
    if not intact:
        about_damage = f" that can be read ({damaged[0]}.mat is damaged)" if damaged else ""
        raise missing(source, f"MFD's <bearing>.rar or <condition>_<bearing>_<n>.mat{about_damage}")
    notes = tuple(f"Skipped {name}.mat, which is damaged." for name in damaged)
    return replace(cut_windows(intact, _WINDOW, _STEP), notes=notes)


def _recordings(source: Path) -> dict[str, Recording | None]:
    """By name; None for a damaged file."""
    from scipy.io.matlab import MatReadError, loadmat

    found: dict[str, Recording | None] = {}
    for file, match in find(source, _FILE_NAME, zips="^K"):
        name = file.path.stem
        content = file.read()
        found[name] = None
        with suppress(InputError), parsing(file.path, f"a MATLAB variable {name} with a field Y", MatReadError):
            channels = loadmat(io.BytesIO(content))[name]["Y"][0, 0].ravel()
            signal = np.asarray(channels[_VIBRATION_CHANNEL][_SAMPLES_FIELD], dtype=np.float32).reshape(-1, 1)
            fault = _FAULT_LETTERS.index(match["fault"].upper())
            found[name] = Recording(signal, target=fault, nuisance=match["condition"].upper())
    return found
