"""What a study keeps of a run: its scores, and any further measures, all as JSON values."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch

from sdhc.config import RunConfig
from sdhc.data.dataset import Dataset
from sdhc.errors import InputError
from sdhc.evaluation.disentanglement import disentanglement
from sdhc.evaluation.embedding import tsne
from sdhc.runs.callbacks import validate
from sdhc.runs.fitting import fit
from sdhc.runs.request import Request
from sdhc.runs.run import Run

Record = dict[str, Any]
PICTURE_ROWS = 400
BOUNDARY_WINDOW = ((-0.8, 5.8, 67), (-0.8, 1.8, 27))

_validation_modes: dict[str, torch.Tensor] = {}


def _rounded(values: Any) -> list[Any]:
    return np.asarray(values, float).round(2).tolist()


def _companion(config: RunConfig, data: Dataset) -> Run:
    (run,) = fit([(config, data)], torch.device("cpu"))
    if isinstance(run, str):
        raise InputError(run)
    return run


def _boundary(run: Run, data: Dataset) -> Record:
    """The chance of the second class over the plane, and some training rows."""
    across, up = (torch.linspace(*span) for span in BOUNDARY_WINDOW)
    chance = run.model.logits(torch.cartesian_prod(up, across).flip(1)).softmax(1)[:, 1].view(len(up), -1)
    rows = data.train.rows.take(slice(PICTURE_ROWS))
    grid = {"across": _rounded(across), "up": _rounded(up), "chance": _rounded(chance)}
    return {"boundary": {**grid, "points": _rounded(rows.read()), "target": rows.labels[:, 0].tolist()}}


def _assignment(run: Run, data: Dataset) -> Record:
    """Rows of the first target value in two dimensions, with their true and found modes."""
    assert data.train.modes is not None
    config = run.config
    index = (data.train.rows.labels[:, 0] == 0).nonzero()[:PICTURE_ROWS, 0]
    rows = data.train.rows.take(index)
    points = rows.read().numpy()
    if rows.shape != (2,):
        steps = round(config.recipe.length(len(data.train.rows)) * config.recipe.pretraining)
        base = config.replace(method="base", discovery=None, modes=None, recipe=config.recipe.replace(steps=steps))
        points = tsne(_companion(base, data).model.encode(rows).numpy())
    target, nuisance = data.attributes[:2]
    labels = {
        "true": [target.modes[mode] for mode in data.train.modes[index, 0]],
        "nuisance": [nuisance.values[value] for value in rows.labels[:, 1]],
        "found": run.arrays["modes"][index].tolist(),
    }
    return {"assignment": {"points": _rounded(points), **labels}}


def _validation_shared(run: Run, data: Dataset) -> Record:
    """Validation accuracy balanced over the default discovery's cells, whatever modes the run itself was given.

    A run's own cells would reward poor modes, which hide the rare rows that the shortcut gets wrong.
    """
    reference = Request.model_validate({"data": run.config.data.name}).config(
        run.config.data, "sd-hc-plus", run.config.seed
    )
    if reference.key not in _validation_modes:
        _validation_modes[reference.key] = _companion(reference, data).arrays["validation_modes"].long()
    scores = validate(run.model, data.validation.rows, _validation_modes[reference.key][:, None])
    return {"validation_shared": scores["validation_balanced"]}


def _disentanglement(run: Run, data: Dataset) -> Record:
    return disentanglement(run.model, data, run.config.seed)


MEASURES: dict[str, Callable[[Run, Dataset], Record]] = {
    "mi": _disentanglement,
    "dci_i": _disentanglement,
    "boundary": _boundary,
    "assignment": _assignment,
    "validation_shared": _validation_shared,
}
"""Values that cost extra, so they are taken only on request."""


def record(run: Run | str, data: Dataset, measures: Iterable[str] = ()) -> Record:
    """A run's scores and measures, or its `failure`."""
    if isinstance(run, str):
        return {"failure": run}
    values: Record = {name: float(score) for name, score in run.scores.items()}
    if data.scored > 1:
        values |= {f"limit_{one.name}": limit for one, limit in zip(data.attributes, data.limits, strict=False)}
    for measure in dict.fromkeys(MEASURES[name] for name in measures):
        values |= measure(run, data)
    return values
