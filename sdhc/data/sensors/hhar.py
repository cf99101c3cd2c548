"""HHAR (Stisen et al., 2015): acceleration from one Samsung phone, for 9 people and 6 activities."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Recording, Windows, break_at, cut_windows

URLS = ("https://archive.ics.uci.edu/static/public/344/heterogeneity+activity+recognition.zip",)
_LABELS = {
    "bike": "biking",
    "sit": "sitting",
    "stand": "standing",
    "walk": "walking",
    "stairsup": "stairs up",
    "stairsdown": "stairs down",
}
ACTIVITIES = tuple(_LABELS.values())

DEVICE = "samsungold_1"
"""The paper says only "a Samsung smartphone". Devices differ in rate and recorded at once, so one is used."""
_COLUMNS = {"Creation_Time": float, "x": float, "y": float, "z": float, "User": str, "Device": str, "gt": str}
_LONGEST_GAP_NS = 10**9
_WINDOW = 128


def read(source: Path) -> Windows:
    """Read the official zip or `Phones_accelerometer.csv` into windows of 128 samples that overlap by half."""
    return cut_windows(_recordings(source), length=_WINDOW, step=_WINDOW // 2)


def _recordings(source: Path) -> Iterator[Recording]:
    import pandas as pd

    file, _ = next(find(source, r"(^|/)Phones_accelerometer\.csv$", "activity.recognition"), (None, None))
    if file is None:
        raise missing(source, "HHAR's Phones_accelerometer.csv")
    with parsing(file.path, f"the columns {', '.join(_COLUMNS)}"), file.open() as stream:
        chunks = pd.read_csv(stream, usecols=list(_COLUMNS), dtype=_COLUMNS, chunksize=500_000)
        table = pd.concat(chunk[chunk["Device"] == DEVICE] for chunk in chunks)
    if table.empty:
        raise missing(source, f"rows from the device {DEVICE}")
    for user, rows in table.groupby("User"):
        activity = pd.Index(_LABELS).get_indexer(rows["gt"])
        activity_changes = np.diff(activity) != 0
        time_gaps = abs(np.diff(rows["Creation_Time"])) > _LONGEST_GAP_NS
        breaks = activity_changes | time_gaps
        signals = break_at(rows[["x", "y", "z"]].to_numpy(), breaks)
        for signal, labels in zip(signals, break_at(activity, breaks), strict=True):
            is_labelled = labels[0] >= 0
            if is_labelled:
                yield Recording(signal, target=labels[0], nuisance=f"user {user}")
