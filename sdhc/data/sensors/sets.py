"""The sensor sets as rows of the data set table (Table 17 and Appendix H)."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from sdhc.config import DataConfig, Recipe
from sdhc.data.arrays import from_arrays
from sdhc.data.dataset import Dataset, DataSpec
from sdhc.data.sensors import hhar, mfd, realworld, uci_har
from sdhc.data.sensors.windows import Windows, scale_to_training, split_fold
from sdhc.data.sources import DOWNLOAD, download, fingerprint
from sdhc.errors import InputError
from sdhc.randomness import numpy_stream
from sdhc.readers.archives import files_on_disk

_OFFICIAL_SUFFIXES = {".zip", ".rar", ".txt", ".csv", ".mat", ".npz"}


@dataclass(frozen=True)
class SensorSet:
    """Where a set's official files are, how they are read, and how their windows become folds."""

    folder: str
    urls: tuple[str, ...]
    read: Callable[[Path], Windows]
    targets: tuple[str, ...]
    folds: int
    """How many folds the nuisance values are divided into."""
    target_name: str = "activity"
    nuisance_name: str = "user"

    def locate(self, source: str | None) -> Path:
        if source is None:
            raise InputError(f"This data set needs a source: a folder of its official files, or '{DOWNLOAD}'.")
        if source != DOWNLOAD:
            return Path(source).expanduser()
        # The publishers give no checksums, so the readers' own checks stand in for them.
        files = [download(url, None, self.folder) for url in self.urls]
        return files[0].parent

    def fingerprint(self, config: DataConfig) -> str:
        source = self.locate(config.source)
        return fingerprint(file for file in files_on_disk(source) if file.suffix.lower() in _OFFICIAL_SUFFIXES)

    def build(self, config: DataConfig, seed: int) -> Dataset:
        assert config.fold is not None
        windows = _read_once(self.read, self.locate(config.source), config.fingerprint)
        split = split_fold(windows, self.folds, config.fold, numpy_stream(seed, "validation"))
        # Training's nuisance values are numbered first, so that held-out ones add no gaps between them.
        seen = np.unique(windows.nuisance[np.r_[split.train, split.validation]])
        held_out = np.unique(windows.nuisance[split.test])
        nuisance_values = [str(value) for value in (*seen, *held_out)]
        nuisance_codes = [nuisance_values.index(value) for value in windows.nuisance]
        labels = np.stack([windows.target, nuisance_codes], axis=1)
        names = [(self.target_name, self.targets), (self.nuisance_name, nuisance_values)]
        x = scale_to_training(windows.x, split.train)
        data = from_arrays(x, labels, names, split.train, split.validation, split.test)
        return replace(data, notes=windows.notes)

    def spec(self, label: str, summary: str, modes: int, quick: Recipe, paper: Recipe) -> DataSpec:
        return DataSpec(
            label,
            self.build,
            quick=quick.replace(early_stopping=True),
            paper=paper.replace(early_stopping=True),
            modes=modes,
            kind="signals",
            summary=summary,
            folds=self.folds,
            fingerprint=self.fingerprint,
            needs_source=True,
            raw_features=False,
            strengths=dict.fromkeys(("mmd", "dts", "ide-vc", "mi", "a-cmi", "hfs"), 0.3),
        )


@lru_cache(maxsize=1)
def _read_once(read: Callable[[Path], Windows], source: Path, _fingerprint: str) -> Windows:
    windows = read(source)
    for note in windows.notes:
        logging.getLogger(__name__).warning(note)
    return windows


_WEARABLE = Recipe(
    encoder="activity-cnn", steps=400, pretraining=0.4, batch=32, rate=0.002, critic_rate=0.003, mode_weight=0.1
)

UCI_HAR = SensorSet("uci-har", uci_har.URLS, uci_har.read, uci_har.ACTIVITIES, folds=5).spec(
    "UCI-HAR",
    "Six activities from a phone at the waist. The user is the nuisance. "
    "By Anguita, Ghio, Oneto, Parra and Reyes-Ortiz (2013), for non-commercial use.",
    modes=8,
    quick=_WEARABLE,
    paper=Recipe.paper("activity-cnn", mode_weight=0.7, critic_steps=7, critic_rate=7e-4, constraint_rate=5e-4),
)

REALWORLD = SensorSet("realworld", realworld.URLS, realworld.read, realworld.ACTIVITIES, folds=5).spec(
    "RealWorld",
    "Eight activities from a sensor on the chest. The user is the nuisance. By Sztyler and Stuckenschmidt (2016).",
    modes=3,
    quick=_WEARABLE,
    paper=Recipe.paper("activity-cnn", mode_weight=0.1, critic_steps=7),
)

HHAR = SensorSet("hhar", hhar.URLS, hhar.read, hhar.ACTIVITIES, folds=3).spec(
    "HHAR",
    "Six activities from a Samsung phone. The user is the nuisance. By Stisen and others (2015).",
    modes=2,
    quick=_WEARABLE,
    paper=Recipe.paper("activity-cnn", mode_weight=0.01, critic_rate=1e-4),
)

MFD = SensorSet(
    "mfd", mfd.URLS, mfd.read, mfd.FAULTS, folds=4, target_name="fault", nuisance_name="operating condition"
).spec(
    "MFD",
    "Bearing faults from vibration. The operating condition is the nuisance. "
    "By Lessmeier and others (2016), under CC BY-NC 4.0.",
    modes=2,
    quick=_WEARABLE.replace(encoder="vibration-cnn"),
    paper=Recipe.paper("vibration-cnn", mode_weight=0.01, constraint_rate=5e-4),
)
