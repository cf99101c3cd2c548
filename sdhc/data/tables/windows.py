"""Cut recordings into windows that never overlap, and describe each window by a few statistics."""

import numpy as np

STATISTICS = ("mean", "spread", "minimum", "maximum", "roughness", "slow waves", "medium waves")
MIN_WINDOW = 4


def stretches(recording: np.ndarray, *labels: np.ndarray) -> list[np.ndarray]:
    """The rows of each unbroken run of one recording and one value of each label, in file order."""
    order = np.argsort(recording, kind="stable")
    changes = np.diff(np.stack([recording, *labels])[:, order]).any(axis=0)
    return np.split(order, np.flatnonzero(changes) + 1)


def cut(runs: list[np.ndarray], length: int, cover: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each window's rows, shape (windows, length), and the run that it came from.

    Args:
        runs: Rows that may share a window.
        length: Rows in a window.
        cover: Serve the last rows of a run too, by a window that reaches back. For prediction only.
    """
    windows = [np.empty((0, length), int)]
    sources = [np.empty(0, int)]
    for number, rows in enumerate(runs):
        if len(rows) >= length:
            starts = np.arange(0, len(rows) - (0 if cover else length - 1), length).clip(max=len(rows) - length)
            windows.append(rows[starts[:, None] + np.arange(length)])
            sources.append(np.full(len(starts), number))
    return np.concatenate(windows), np.concatenate(sources)


def describe(signal: np.ndarray) -> np.ndarray:
    """The STATISTICS of each row of (windows, length). Gaps take their window's mean; an empty window gives NaN."""
    known = ~np.isnan(signal)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(signal, axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
    signal = np.where(known, signal, mean)
    power = np.abs(np.fft.rfft(signal - mean, axis=1)) ** 2
    frequency = np.fft.rfftfreq(signal.shape[1])
    bands = [(frequency <= 1 / 16), (frequency > 1 / 16) & (frequency <= 1 / 4)]
    total = power.sum(axis=1).clip(min=np.finfo(float).tiny)
    return np.stack(
        [
            mean[:, 0],
            signal.std(axis=1),
            signal.min(axis=1),
            signal.max(axis=1),
            np.abs(np.diff(signal)).mean(axis=1),
            *(power[:, band].sum(axis=1) / total for band in bands),
        ],
        axis=1,
    )
