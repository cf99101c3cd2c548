"""UCI-HAR (Anguita et al., 2013): total acceleration at the waist, 50 Hz, for 30 people and 6 activities."""

import io
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Windows
from sdhc.readers.archives import ArchiveMember

URLS = ("https://archive.ics.uci.edu/static/public/240/human+activity+recognition+using+smartphones.zip",)
ACTIVITIES = ("walking", "walking upstairs", "walking downstairs", "sitting", "standing", "lying")

_LENGTH = 128
_NAMES = ("y", "subject", "total_acc_x", "total_acc_y", "total_acc_z")


def read(source: Path) -> Windows:
    """Read the official zip, its unpacked text files, or a `uci_har.npz` of `x`, `activity` (0-5) and `subject`."""
    wanted = rf"(?:^|/)((?:{'|'.join(_NAMES)})_(?:train|test)\.txt|uci_har\.npz)$"
    files = {match[1].lower(): file for file, match in find(source, wanted, "har|activity")}
    packed = files.get("uci_har.npz")
    with parsing(packed.path if packed else source, f"windows of 3 x {_LENGTH} numbers, activities and subjects"):
        x, activity, subject = _read_npz(packed) if packed else _read_text(files, source)
        if x.shape[1:] != (3, _LENGTH) or not activity.shape == subject.shape == (len(x),):
            raise ValueError(f"the shapes are {x.shape}, {activity.shape} and {subject.shape}")
        if not (np.isin(activity, range(len(ACTIVITIES))).all() and np.isfinite(x).all()):
            raise ValueError("an activity is out of range or a value is missing")
        users = np.array([f"user {int(number):02}" for number in subject])
    order, recording = _chain(x)
    return Windows(x[order].astype(np.float32), activity[order].astype(np.int64), users[order], recording)


def _read_npz(file: ArchiveMember) -> tuple[np.ndarray, ...]:
    with np.load(io.BytesIO(file.read()), allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > 10**9:
            raise ValueError("it unpacks to more than 1 GB")
        return arrays["x"], arrays["activity"], arrays["subject"]


def _read_text(files: dict[str, ArchiveMember], source: Path) -> tuple[np.ndarray, ...]:
    def both_splits(name: str) -> np.ndarray:
        names = [f"{name}_{split}.txt" for split in ("train", "test")]
        if absent := [each for each in names if each not in files]:
            raise missing(source, f"UCI-HAR's {absent[0]}")
        return np.concatenate([np.loadtxt(io.BytesIO(files[each].read()), ndmin=2) for each in names])

    activity, subject, *axes = map(both_splits, _NAMES)
    return np.stack(axes, axis=1), activity[:, 0] - 1, subject[:, 0]


def _chain(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rebuild the recordings, which the files do not mark: a window's second half is the next one's first.

    Returns:
        The rows in order of recording and time, and the recording of each in that order.
    """
    half = _LENGTH // 2
    starting_with = {window[:, :half].tobytes(): row for row, window in enumerate(x)}
    following = [starting_with.get(window[:, half:].tobytes()) for window in x]
    has_previous = set(following)
    recording_of: dict[int, int] = {}
    for first in sorted(range(len(x)), key=has_previous.__contains__):
        row: int | None = first
        while row is not None and row not in recording_of:
            recording_of[row] = first
            row = following[row]
    return np.array(list(recording_of)), np.array(list(recording_of.values()))
