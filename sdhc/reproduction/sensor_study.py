"""What the Sensors page shows: accuracy by fold, the representations (Figure 7) and the modes' waveforms (Figure 9)."""

from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, Field

from sdhc.data.dataset import Rows
from sdhc.discovery.projection import members, sample
from sdhc.evaluation.embedding import tsne
from sdhc.progress import OnProgress, Progress
from sdhc.randomness import numpy_stream
from sdhc.reproduction.dataset_study import DatasetStudy, train
from sdhc.runs.request import Request
from sdhc.runs.run import dataset

MAP_ROWS = 900
EXAMPLES = 20
_AVERAGED = 200
_DRAWN_SAMPLES = 256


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
    map_targets: list[int]
    map_nuisances: list[str]
    waveforms: list[Waveform]
    notes: tuple[str, ...] = ()


def study_sensors(on_progress: OnProgress, request: Request, device: str = "auto") -> SensorStudy:
    """Train the request's runs, or find them stored, and describe them."""
    on_progress(Progress(0, "Reading the files"))
    scored, shown = train(on_progress, request, device)
    on_progress(Progress(1, "Drawing"))
    first = shown[0].config
    data = dataset(first.data, first.seed)
    target, nuisance = data.attributes
    rows = data.train.rows
    mapped = rows.take(torch.as_tensor(sample(len(rows), MAP_ROWS, numpy_stream(first.seed, "map"))))
    modes = next((run.arrays["modes"].numpy() for run in shown if "modes" in run.arrays), None)
    return SensorStudy(
        **dict(scored),
        notes=data.notes,
        targets=list(target.values),
        nuisance=nuisance.name,
        maps={run.config.method: _rounded(tsne(run.model.encode(mapped).numpy()), 1) for run in shown},
        map_targets=mapped.labels[:, 0].tolist(),
        map_nuisances=[nuisance.values[value] for value in mapped.labels[:, 1]],
        waveforms=[] if modes is None else [_waveform(rows, own) for own in members(modes)],
    )


def _waveform(rows: Rows, index: np.ndarray) -> Waveform:
    labels = rows.labels.numpy()[index]
    x = in_phase(rows.stored.numpy()[numpy_stream(0, "waveforms").permutation(index)[:_AVERAGED], :, :_DRAWN_SAMPLES])
    covered = np.sort(np.bincount(labels[:, 1]))[::-1].cumsum()
    return Waveform(
        target=labels[0, 0],
        rows=len(index),
        nuisances=int(np.searchsorted(covered, 0.8 * len(index))) + 1,
        mean=_rounded(x.mean(0), 3),
        spread=_rounded(x.std(0), 2),
        examples=_rounded(x[:EXAMPLES], 3),
    )


def in_phase(x: np.ndarray) -> np.ndarray:
    """Shift each window to match the first, so that strides add up and do not cancel.

    Windows of shape (rows, channels, samples) lose a third of their length, which is the room to shift in.
    """
    pieces = np.lib.stride_tricks.sliding_window_view(x, 2 * x.shape[2] // 3, axis=2)
    template = pieces[0, :, 0] - pieces[0, :, 0].mean(1, keepdims=True)
    return pieces[np.arange(len(x)), :, np.einsum("rcst,ct->rs", pieces, template).argmax(1)]


def _rounded(values: np.ndarray, digits: int) -> Any:
    return values.astype(float).round(digits).tolist()
