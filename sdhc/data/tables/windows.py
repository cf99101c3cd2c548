"""Cut recordings into windows that never overlap, and describe each window by a few statistics."""

from dataclasses import dataclass

import numpy as np

STATISTICS = ("mean", "spread", "minimum", "maximum", "roughness", "slow waves", "medium waves")
MIN_WINDOW = 4
_MAX_SLOW_FREQUENCY = 1 / 16
_MAX_MEDIUM_FREQUENCY = 1 / 4
"""In cycles a row."""


@dataclass(frozen=True)
class RowWindows:
    rows: np.ndarray
    """Each window's rows, shape (windows, length)."""
    stretch: np.ndarray
    """The stretch that each window was cut from."""


def stretches(recording: np.ndarray, *labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each unbroken stretch of one recording and one value of each label, in file order."""
    order = np.argsort(recording, kind="stable")
    changes = np.diff(np.stack([recording, *labels])[:, order]).any(axis=0)
    return np.split(order, np.flatnonzero(changes) + 1)


def cut(stretches: list[np.ndarray], length: int, cover: bool = False) -> RowWindows:
    """Cut each stretch into as many whole windows as fit.

    Args:
        stretches: Rows that may share a window.
        length: Rows in a window.
        cover: Serve the last rows of a stretch too, by a window that reaches back. For prediction only.
    """
    windows = [np.empty((0, length), int)]
    stretch_numbers = [np.empty(0, int)]
    for number, rows in enumerate(stretches):
        last_start = len(rows) - length
        if last_start < 0:
            continue
        starts = np.arange(0, last_start + 1, length)
        if cover and starts[-1] < last_start:
            starts = np.append(starts, last_start)
        windows.append(rows[starts[:, None] + np.arange(length)])
        stretch_numbers.append(np.full(len(starts), number))
    return RowWindows(np.concatenate(windows), np.concatenate(stretch_numbers))


def describe(signal: np.ndarray) -> np.ndarray:
    """The STATISTICS of each row of (windows, length). Gaps take their window's mean; an empty window gives NaN."""
    known = ~np.isnan(signal)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(signal, axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    signal = np.where(known, signal, mean)
    power = np.abs(np.fft.rfft(signal - mean, axis=1)) ** 2
    frequency = np.fft.rfftfreq(signal.shape[1])
    slow = frequency <= _MAX_SLOW_FREQUENCY
    medium = ~slow & (frequency <= _MAX_MEDIUM_FREQUENCY)
    total = power.sum(axis=1).clip(min=np.finfo(float).tiny)
    return np.stack(
        [
            mean[:, 0],
            signal.std(axis=1),
            signal.min(axis=1),
            signal.max(axis=1),
            np.abs(np.diff(signal)).mean(axis=1),
            power[:, slow].sum(axis=1) / total,
            power[:, medium].sum(axis=1) / total,
        ],
        axis=1,
    )
