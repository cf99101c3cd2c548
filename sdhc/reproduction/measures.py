"""What the paper's tables and figures take from a trained model, beyond its scores."""

from typing import Any

import numpy as np
import torch

from sdhc.data.dataset import NUISANCE, TARGET, Dataset
from sdhc.evaluation.embedding import tsne
from sdhc.execution.tasks import Measure
from sdhc.runs.run import Run
from sdhc.studies.scoring import Record, disentanglement_scores, train_reference

PICTURE_ROWS = 400


def boundary(run: Run, data: Dataset) -> Record:
    """The probability of the second class over the toy data's plane, and some training rows."""
    across = torch.linspace(-0.8, 5.8, 67)
    up = torch.linspace(-0.8, 1.8, 27)
    grid = torch.cartesian_prod(up, across).flip(1)
    probability = run.model.logits(grid).softmax(1)[:, 1].view(len(up), -1)
    rows = data.train.rows.take(slice(PICTURE_ROWS))
    return {
        "boundary": {
            "across": _rounded(across),
            "up": _rounded(up),
            "chance": _rounded(probability),
            "points": _rounded(rows.read()),
            "target": rows.target.tolist(),
        }
    }


def assignment(run: Run, data: Dataset) -> Record:
    """Rows of the first class in two dimensions, with their true and found modes."""
    assert data.train.true_modes is not None
    config = run.config
    index = (data.train.rows.target == 0).nonzero().flatten()[:PICTURE_ROWS]
    rows = data.train.rows.take(index)
    points = rows.read().numpy()
    if rows.shape != (2,):
        steps = round(config.recipe.length(len(data.train.rows)) * config.recipe.pretraining)
        base = config.replace(method="base", discovery=None, modes=None, recipe=config.recipe.replace(steps=steps))
        points = tsne(train_reference(base, data).model.encode(rows).numpy())
    return {
        "assignment": {
            "points": _rounded(points),
            "true": [data.attributes[TARGET].modes[mode] for mode in data.train.true_modes[index, TARGET]],
            "nuisance": [data.attributes[NUISANCE].values[value] for value in rows.nuisance],
            "found": run.arrays["modes"][index].tolist(),
        }
    }


def _rounded(values: Any) -> list[Any]:
    return np.asarray(values, float).round(2).tolist()


MEASURES: dict[str, Measure] = {
    "mi": disentanglement_scores,
    "dci_i": disentanglement_scores,
    "boundary": boundary,
    "assignment": assignment,
}
"""By the name of what each gives. They cost extra, so they are taken only for the entries that show them."""
