"""What happens to a job between stretches of training: snapshots, model selection and relabelling."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from sdhc.data.dataset import TARGET, Rows
from sdhc.discovery.kmeans import lloyd
from sdhc.discovery.modes import Features, Modes
from sdhc.discovery.projection import members
from sdhc.evaluation.accuracy import balanced_accuracy
from sdhc.networks.model import Model
from sdhc.runs.discovery_inputs import labelled
from sdhc.training.job import Job


@dataclass
class Snapshots:
    """The target's weights at each report, from which the app replays training."""

    frames: list[Tensor] = field(default_factory=list)
    parameters: list[nn.Parameter] = field(default_factory=list)

    def __call__(self, job: Job) -> None:
        self.parameters = self.parameters or job.model.target_parameters()
        self.frames.append(torch.cat([parameter.data.reshape(-1) for parameter in self.parameters]))


def validate(model: Model, rows: Rows, modes: Tensor) -> dict[str, float]:
    """Validation accuracy, plain and balanced over the (mode, nuisance) cells that the method knows."""
    correct = (model.predict(rows) == rows.target).numpy()
    balanced = balanced_accuracy(correct, modes[:, TARGET].numpy(), rows.nuisance.numpy())
    return {"validation": float(correct.mean()), "validation_balanced": balanced}


@dataclass
class EarlyStopping:
    """Ends on the weights with the best balanced validation accuracy. Plain accuracy would reward the shortcut."""

    rows: Rows
    modes: Tensor
    best_score: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def __call__(self, job: Job) -> None:
        score = validate(job.model, self.rows, self.modes)["validation_balanced"]
        if score >= self.best_score and not job.diverged:
            self.best_score = score
            self.best_weights = job.model.weights()
        if job.step == job.steps and self.best_weights:
            job.model.load_state_dict(self.best_weights)


def recluster(job: Job, validation_rows: Rows, validation_modes: Tensor) -> None:
    """SD-HC-J: cluster the model's own representation again, and relabel training and validation rows in place."""
    if job.diverged:
        return
    for index, attribute in enumerate(job.attributes):
        if attribute.multimodal:
            train, validation = (
                labelled(job.model.encode(rows, index).numpy(), rows, job.attributes, index)
                for rows in (job.rows, validation_rows)
            )
            modes = Modes.from_labels(train, _refined(train, job.modes[:, index].numpy()), job.mode_counts[index])
            job.modes[:, index] = torch.from_numpy(modes.labels)
            validation_modes[:, index] = torch.from_numpy(modes.assign(validation))


def _refined(features: Features, modes: np.ndarray) -> np.ndarray:
    """k-means within each class, started from the current modes so that they keep their numbers."""
    refined = modes.copy()
    for rows in members(features.target):
        centres = np.stack([features.x[rows[in_mode]].mean(0) for in_mode in members(modes[rows])])
        if len(np.unique(centres, axis=0)) == len(centres):
            refined[rows] = np.unique(modes[rows])[lloyd(features.x[rows], centres)]
    return refined
