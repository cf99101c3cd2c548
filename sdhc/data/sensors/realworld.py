"""RealWorld (Sztyler and Stuckenschmidt, 2016): acceleration at the chest, 50 Hz, for 15 people and 8 activities."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sdhc.data.sensors.files import find, missing, parsing
from sdhc.data.sensors.windows import Recording, Windows, break_at, cut_windows

URLS = ("http://wifo5-14.informatik.uni-mannheim.de/sensor/dataset/realworld2016/realworld2016_dataset.zip",)
ACTIVITIES = ("climbing down", "climbing up", "jumping", "lying", "running", "sitting", "standing", "walking")

_ACTIVITIES_IN_FILE_NAMES = [name.replace(" ", "") for name in ACTIVITIES]
_COLUMNS = ["attr_time", "attr_x", "attr_y", "attr_z"]
_LONGEST_GAP_MS = 1000
_WINDOW = 150


def read(source: Path) -> Windows:
    """Read the official zip or its unpacked folders into windows of 150 samples that overlap by half."""
    recordings = list(_recordings(source))
    if not recordings:
        raise missing(source, "RealWorld's proband<n>/data/acc_<activity>_csv.zip")
    return cut_windows(recordings, length=_WINDOW, step=_WINDOW // 2)


def _recordings(source: Path) -> Iterator[Recording]:
    import pandas as pd

    wanted = rf"proband(?P<user>\d+)/(?:.*/)?acc_(?P<activity>{'|'.join(_ACTIVITIES_IN_FILE_NAMES)})[^/]*_chest\.csv$"
    seen = set()
    for file, match in find(source, wanted, r"realworld|^acc_.*csv"):
        with parsing(file.path, f"the numeric columns {', '.join(_COLUMNS)}"), file.open() as stream:
            table = pd.read_csv(stream, usecols=_COLUMNS, dtype=np.float64)[_COLUMNS].to_numpy()
        # A zip that was unpacked where it lies shows each recording twice.
        identity = (match["user"], hash(table.tobytes()))
        if identity in seen:
            continue
        seen.add(identity)
        activity = _ACTIVITIES_IN_FILE_NAMES.index(match["activity"].lower())
        times = table[:, 0]
        acceleration = table[:, 1:]
        for signal in break_at(acceleration, abs(np.diff(times)) > _LONGEST_GAP_MS):
            yield Recording(signal, target=activity, nuisance=f"user {int(match['user']):02}")
