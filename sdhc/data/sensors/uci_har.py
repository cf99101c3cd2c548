"""UCI-HAR (Anguita et al., 2013): total acceleration at the waist, 50 Hz, for 30 people and 6 activities."""

import io
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Windows
from sdhc.readers.archives import ArchiveMember
from sdhc.readers.npz import read_named_arrays

URLS = ("https://archive.ics.uci.edu/static/public/240/human+activity+recognition+using+smartphones.zip",)
ACTIVITIES = ("walking", "walking upstairs", "walking downstairs", "sitting", "standing", "lying")

_WINDOW = 128
_FILE_PREFIXES = ("y", "subject", "total_acc_x", "total_acc_y", "total_acc_z")


def read(source: Path) -> Windows:
    """Read the official zip, its unpacked text files, or a `uci_har.npz` of `x`, `activity` (0-5) and `subject`."""
    wanted = rf"(?:^|/)((?:{'|'.join(_FILE_PREFIXES)})_(?:train|test)\.txt|uci_har\.npz)$"
    files = {match[1].lower(): file for file, match in find(source, wanted, "har|activity")}
    npz = files.get("uci_har.npz")
    with parsing(npz.path if npz else source, f"windows of 3 x {_WINDOW} numbers, activities and subjects"):
        if npz:
            x, activity, subject = read_named_arrays(npz.read(), ("x", "activity", "subject"))
        else:
            x, activity, subject = _read_text(files, source)
        if x.shape[1:] != (3, _WINDOW) or not activity.shape == subject.shape == (len(x),):
            raise ValueError(f"the shapes are {x.shape}, {activity.shape} and {subject.shape}")
        if not (np.isin(activity, range(len(ACTIVITIES))).all() and np.isfinite(x).all()):
            raise ValueError("an activity is out of range or a value is missing")
        users = np.array([f"user {int(number):02}" for number in subject])
    order, recording = _rebuild_recordings(x)
    return Windows(x[order].astype(np.float32), activity[order].astype(np.int64), users[order], recording)


def _read_text(files: dict[str, ArchiveMember], source: Path) -> tuple[np.ndarray, ...]:
    """The windows, their activities counted from 0, and their subjects."""

    def both_splits(name: str) -> np.ndarray:
        names = [f"{name}_{split}.txt" for split in ("train", "test")]
        for file_name in names:
            if file_name not in files:
                raise missing(source, f"UCI-HAR's {file_name}")
        return np.concatenate([np.loadtxt(io.BytesIO(files[file_name].read()), ndmin=2) for file_name in names])

    activity, subject, *axes = map(both_splits, _FILE_PREFIXES)
    return np.stack(axes, axis=1), activity[:, 0] - 1, subject[:, 0]


def _rebuild_recordings(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rebuild the recordings, which the files do not mark: a window's second half is the next one's first.

    Returns:
        The rows in order of recording and time, and the recording of each in that order.
    """
    half = _WINDOW // 2
    starting_with = {window[:, :half].tobytes(): row for row, window in enumerate(x)}
    following = [starting_with.get(window[:, half:].tobytes()) for window in x]
    has_previous = set(following)
    recording_of: dict[int, int] = {}
    # Windows that follow no other start the recordings. The rest are tried too, in case some form a loop.
    for first in sorted(range(len(x)), key=lambda row: row in has_previous):
        row: int | None = first
        while row is not None and row not in recording_of:
            recording_of[row] = first
            row = following[row]
    return np.array(list(recording_of)), np.array(list(recording_of.values()))
