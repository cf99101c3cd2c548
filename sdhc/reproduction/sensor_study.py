"""The Sensors page's study: accuracy by fold, the representations (Figure 7) and the modes' waveforms (Figure 9)."""

from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, Field

from sdhc.data.dataset import Rows
from sdhc.discovery.projection import members, sample
from sdhc.evaluation.embedding import tsne
from sdhc.progress import OnProgress, Progress
from sdhc.randomness import numpy_stream
from sdhc.reproduction.dataset_study import DatasetStudy, train_study
from sdhc.runs.request import Request
from sdhc.runs.run import dataset

MAP_ROWS = 900
EXAMPLE_WINDOWS = 20
MAX_AVERAGED_WINDOWS = 200
MAX_DRAWN_SAMPLES = 256


class Waveform(BaseModel):
    """One discovered mode's scaled signals. Each curve has shape (channels, samples)."""

    target: int
    rows: int
    nuisances: int
    """How many nuisance values it takes to cover four fifths of the rows."""
    mean: list[list[float]]
    spread: list[list[float]]
    examples: list[list[list[float]]] = Field([], exclude=True)
    """Real windows. The shipped study leaves them out."""


class SensorStudy(DatasetStudy):
    """A comparison over folds. The maps and waveforms are of the first fold's and seed's training rows."""

    targets: list[str]
    nuisance: str
    maps: dict[str, list[tuple[float, float]]]
    """By method, the t-SNE coordinates of the same sample of rows."""
    map_targets: list[int]
    map_nuisances: list[str]
    waveforms: list[Waveform]
    notes: tuple[str, ...] = ()


def study_sensors(on_progress: OnProgress, request: Request, device: str = "auto") -> SensorStudy:
    """Train the request's runs, or find them stored, and describe them."""
    on_progress(Progress(0, "Reading the files"))
    study, first_runs = train_study(on_progress, request, device)
    on_progress(Progress(1, "Drawing"))
    first = first_runs[0].config
    data = dataset(first.data, first.seed)
    target, nuisance = data.attributes
    rows = data.train.rows
    map_index = sample(len(rows), MAP_ROWS, numpy_stream(first.seed, "map"))
    map_rows = rows.take(torch.as_tensor(map_index))
    modes = next((run.arrays["modes"].numpy() for run in first_runs if "modes" in run.arrays), None)
    return SensorStudy(
        scores=study.scores,
        failures=study.failures,
        notes=data.notes,
        targets=list(target.values),
        nuisance=nuisance.name,
        maps={run.config.method: _rounded(tsne(run.model.encode(map_rows).numpy()), 1) for run in first_runs},
        map_targets=map_rows.target.tolist(),
        map_nuisances=[nuisance.values[value] for value in map_rows.nuisance],
        waveforms=[] if modes is None else [_waveform(rows, index) for index in members(modes)],
    )


def _waveform(rows: Rows, index: np.ndarray) -> Waveform:
    """The waveform of the mode that holds these rows."""
    averaged = numpy_stream(0, "waveforms").permutation(index)[:MAX_AVERAGED_WINDOWS]
    windows = in_phase(rows.stored.numpy()[averaged, :, :MAX_DRAWN_SAMPLES])
    largest_first = np.sort(np.bincount(rows.nuisance.numpy()[index]))[::-1]
    return Waveform(
        target=int(rows.target[index[0]]),
        rows=len(index),
        nuisances=int(np.searchsorted(largest_first.cumsum(), 0.8 * len(index))) + 1,
        mean=_rounded(windows.mean(0), 3),
        spread=_rounded(windows.std(0), 2),
        examples=_rounded(windows[:EXAMPLE_WINDOWS], 3),
    )


def in_phase(windows: np.ndarray) -> np.ndarray:
    """Shift each window to match the first, so that strides add up and do not cancel.

    Windows of shape (rows, channels, samples) lose a third of their length, which is the room to shift in.
    """
    rows, _, samples = windows.shape
    shifted = sliding_window_view(windows, 2 * samples // 3, axis=2)  # Shape (rows, channels, shifts, time).
    first = shifted[0, :, 0]
    template = first - first.mean(1, keepdims=True)
    best_shifts = np.einsum("rcst,ct->rs", shifted, template).argmax(1)
    return shifted[np.arange(rows), :, best_shifts]


def _rounded(values: np.ndarray, digits: int) -> Any:
    return values.astype(float).round(digits).tolist()
