"""Windows of a signal, and folds of held-out users in which no sample is on both sides (Appendix G.2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sdhc.errors import InputError

VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Windows:
    """Labelled windows. Those of one recording are consecutive, in order of time, and overlap their neighbours only.

    Attributes:
        x: The signals, shape (rows, channels, samples).
        target: The activity or fault.
        nuisance: The user or operating condition, as text.
        recording: Tells apart the unbroken stretches of signal.
        notes: What was left out of the files.
    """

    x: np.ndarray
    target: np.ndarray
    nuisance: np.ndarray
    recording: np.ndarray
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recording:
    """An unbroken signal of shape (samples, channels), with one target value and one nuisance value."""

    signal: np.ndarray
    target: int
    nuisance: str


@dataclass(frozen=True)
class FoldWindows:
    """The row numbers of each split."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def cut_windows(recordings: Iterable[Recording], length: int, step: int) -> Windows:
    """Slide a window along each recording, and drop those with a missing value. `step` is at least half of `length`."""
    long_enough = [recording for recording in recordings if len(recording.signal) >= length]
    if not long_enough:
        raise InputError(f"No recording in these files is {length} samples long. Name the official files.")
    windows_by_recording = [sliding_window_view(recording.signal, length, axis=0)[::step] for recording in long_enough]
    x = np.concatenate(windows_by_recording, dtype=np.float32)
    complete = np.isfinite(x).all(axis=(1, 2))
    recording_of_window = np.repeat(np.arange(len(long_enough)), [len(windows) for windows in windows_by_recording])[
        complete
    ]
    targets = np.array([recording.target for recording in long_enough])
    nuisances = np.array([recording.nuisance for recording in long_enough])
    return Windows(x[complete], targets[recording_of_window], nuisances[recording_of_window], recording_of_window)


def break_at(signal: np.ndarray, breaks: np.ndarray) -> Sequence[np.ndarray]:
    """Cut a signal wherever `breaks`, which has one entry for each pair of neighbouring samples, is true."""
    return np.split(signal, np.flatnonzero(breaks) + 1)


def split_fold(windows: Windows, folds: int, fold: int, generator: np.random.Generator) -> FoldWindows:
    """Test on one fold's share of the nuisance values, and split the rest 80 to 20 into training and validation.

    Validation takes one stretch of each (target, nuisance) group's windows. The training windows that overlap
    its two ends are dropped.
    """
    values = np.unique(windows.nuisance)
    if len(values) < folds:
        raise InputError(
            f"These files cover {len(values)} users or conditions, too few for {folds} folds. Add the rest."
        )
    test = np.isin(windows.nuisance, np.array_split(values, folds)[fold])
    validation = np.zeros_like(test)
    for value in np.unique(windows.nuisance[~test]):
        for target in np.unique(windows.target):
            rows = np.flatnonzero((windows.nuisance == value) & (windows.target == target))
            count = round(VALIDATION_SHARE * len(rows))
            start = generator.integers(len(rows) - count + 1)
            validation[rows[start : start + count]] = True
    continues_previous = windows.recording[1:] == windows.recording[:-1]
    before_validation = np.r_[continues_previous & validation[1:], False]
    after_validation = np.r_[False, continues_previous & validation[:-1]]
    train = ~(test | validation | before_validation | after_validation)
    if not (train.any() and validation.any()):
        raise InputError("These recordings are too short to split into training and validation. Add the rest.")
    return FoldWindows(np.flatnonzero(train), np.flatnonzero(validation), np.flatnonzero(test))


def scale_to_training(x: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Map each channel so that the training rows span -1 to 1. Other rows may fall outside."""
    low = x[train].min(axis=(0, 2))[:, None]
    high = x[train].max(axis=(0, 2))[:, None]
    return 2 * (x - low) / np.where(high > low, high - low, 1) - 1
