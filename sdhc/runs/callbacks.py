"""What happens to a job between stretches of training: snapshots, model selection and relabelling."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from sdhc.data.dataset import Rows
from sdhc.discovery.kmeans import lloyd
from sdhc.discovery.projection import members
from sdhc.evaluation.accuracy import balanced_accuracy
from sdhc.networks.model import Model
from sdhc.training.job import Job


@dataclass
class Snapshots:
    frames: list[Tensor] = field(default_factory=list)
    parameters: list[nn.Parameter] = field(default_factory=list)

    def __call__(self, job: Job) -> None:
        self.parameters = self.parameters or job.model.target_parameters()
        self.frames.append(torch.cat([parameter.data.reshape(-1) for parameter in self.parameters]))


def validate(model: Model, rows: Rows, modes: Tensor) -> dict[str, float]:
    """Validation accuracy, plain and balanced over the (mode, nuisance) cells that the method knows."""
    labels = rows.labels.numpy()
    right = model.predict(rows).numpy() == labels[:, 0]
    balanced = balanced_accuracy(right, modes[:, 0].numpy(), labels[:, 1])
    return {"validation": float(right.mean()), "validation_balanced": balanced}


@dataclass
class EarlyStopping:
    """Ends on the weights with the best balanced validation accuracy. Plain accuracy would reward the shortcut."""

    rows: Rows
    modes: Tensor
    best: float = -1.0
    weights: dict[str, Tensor] = field(default_factory=dict)

    def __call__(self, job: Job) -> None:
        score = validate(job.model, self.rows, self.modes)["validation_balanced"]
        if score >= self.best and not job.diverged:
            self.best = score
            self.weights = job.model.weights()
        if job.step == job.steps and self.weights:
            job.model.load_state_dict(self.weights)


def recluster(job: Job) -> None:
    """SD-HC-J: k-means on the model's own representation, started from the current modes to keep their order."""
    for k, attribute in enumerate(job.attributes):
        if attribute.multimodal and not job.diverged:
            z = job.model.encode(job.rows, k).numpy()
            modes = job.modes[:, k].numpy()
            for rows in members(job.rows.labels[:, k].numpy()):
                centres = np.stack([z[rows[own]].mean(0) for own in members(modes[rows])])
                if len(np.unique(centres, axis=0)) == len(centres):
                    modes[rows] = np.unique(modes[rows])[lloyd(z[rows], centres)]
