"""Measurements of a trained model that some tables and figures need beyond its usual scores."""

from typing import Any

import numpy as np
import torch

from sdhc.config import RunConfig
from sdhc.data.dataset import NUISANCE, TARGET, Dataset, Rows
from sdhc.evaluation.embedding import tsne
from sdhc.execution.tasks import Measure
from sdhc.runs.run import Run
from sdhc.studies.scoring import Record, disentanglement_scores, train_reference

PICTURE_ROWS = 400


def boundary(run: Run, data: Dataset) -> Record:
    """The probability of the second class over the toy data's plane, and some training rows."""
    xs = torch.linspace(-0.8, 5.8, 67)
    ys = torch.linspace(-0.8, 1.8, 27)
    grid = torch.cartesian_prod(ys, xs).flip(1)
    probability = run.model.logits(grid).softmax(1)[:, 1].view(len(ys), -1)
    rows = data.train.rows.take(slice(PICTURE_ROWS))
    return {
        "boundary": {
            "across": _rounded(xs),
            "up": _rounded(ys),
            "chance": _rounded(probability),
            "points": _rounded(rows.read()),
            "target": rows.target.tolist(),
        }
    }


def assignment(run: Run, data: Dataset) -> Record:
    """Rows of the first class in two dimensions, with their true and found modes."""
    assert data.train.true_modes is not None
    index = (data.train.rows.target == 0).nonzero().flatten()[:PICTURE_ROWS]
    rows = data.train.rows.take(index)
    is_planar = rows.shape == (2,)
    points = rows.read().numpy() if is_planar else _embed_pretrained(run.config, data, rows)
    return {
        "assignment": {
            "points": _rounded(points),
            "true": [data.attributes[TARGET].modes[mode] for mode in data.train.true_modes[index, TARGET]],
            "nuisance": [data.attributes[NUISANCE].values[value] for value in rows.nuisance],
            "found": run.arrays["modes"][index].tolist(),
        }
    }


def _embed_pretrained(config: RunConfig, data: Dataset, rows: Rows) -> np.ndarray:
    """t-SNE of the rows' representation under BASE, trained for as long as a discovery pre-trains it."""
    recipe = config.recipe
    steps = round(recipe.length(len(data.train.rows)) * recipe.pretraining)
    base_config = config.replace(method="base", discovery=None, modes=None, recipe=recipe.replace(steps=steps))
    base = train_reference(base_config, data)
    return tsne(base.model.encode(rows).numpy())


def _rounded(values: Any) -> list[Any]:
    return np.asarray(values, float).round(2).tolist()


MEASURES: dict[str, Measure] = {
    "mi": disentanglement_scores,
    "dci_i": disentanglement_scores,
    "boundary": boundary,
    "assignment": assignment,
}
"""By the name of what each gives. They cost extra, so they are taken only for the entries that show them."""
