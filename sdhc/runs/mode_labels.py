"""The modes that a method is given: none, a discovery's, or the true ones."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sdhc.config import RunConfig
from sdhc.data.dataset import TARGET, Dataset
from sdhc.discovery import Discovery
from sdhc.discovery.attribute_columns import own_columns
from sdhc.discovery.supervision import propagate, reveal
from sdhc.evaluation.accuracy import contingency
from sdhc.evaluation.clustering import score_modes
from sdhc.randomness import numpy_stream
from sdhc.runs.discovery_inputs import clusters_inputs, discovery_features
from sdhc.training.job import Job


@dataclass
class ModeLabels:
    train: Tensor
    """Shape (rows, attributes). An attribute without modes repeats its value."""
    validation: Tensor
    counts: tuple[tuple[int, ...], ...]
    """For each attribute, the number of modes under each of its values."""
    scores: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    def with_modes(
        self, attribute: int, train: np.ndarray, validation: np.ndarray, counts: tuple[int, ...]
    ) -> "ModeLabels":
        """A copy with one attribute's modes replaced."""
        all_counts = (*self.counts[:attribute], counts, *self.counts[attribute + 1 :])
        copy = replace(self, train=self.train.clone(), validation=self.validation.clone(), counts=all_counts)
        copy.train[:, attribute] = torch.from_numpy(train)
        copy.validation[:, attribute] = torch.from_numpy(validation)
        return copy


def no_modes(data: Dataset) -> ModeLabels:
    counts = tuple((1,) * len(attribute.values) for attribute in data.attributes)
    return ModeLabels(data.train.rows.labels, data.validation.rows.labels, counts)


def true_modes(data: Dataset) -> ModeLabels:
    """For SD-HC-T and the `mode_labels` setting, the only two ways in which the truth reaches training."""
    assert data.train.true_modes is not None and data.validation.true_modes is not None
    counts = []
    for attribute in data.attributes:
        modes_per_value = max(len(attribute.modes) // len(attribute.values), 1)
        counts.append((modes_per_value,) * len(attribute.values))
    return ModeLabels(data.train.true_modes, data.validation.true_modes, tuple(counts))


def discovered_modes(data: Dataset, config: RunConfig, discovery: Discovery, pretrained: Job | None) -> ModeLabels:
    """Find each multimodal attribute's modes from the training rows, and carry them over to validation."""
    labels = no_modes(data)
    rng = numpy_stream(config.seed, "discovery")
    count = None if config.modes == "auto" else config.modes
    multimodal = [index for index, attribute in enumerate(data.attributes) if attribute.multimodal]
    for attribute in multimodal:
        train, validation = discovery_features(data, attribute, config, discovery, pretrained)
        if len(multimodal) > 1 and clusters_inputs(config, discovery):
            columns = own_columns(train.x, data.train.rows.labels.numpy(), attribute)
            train = replace(train, x=train.x[:, columns])
            validation = replace(validation, x=validation.x[:, columns])
        modes = discovery.fit(train, count, rng)
        if config.mode_labels:
            known = reveal(true_modes(data).train[:, attribute].numpy(), config.mode_labels, rng)
            modes = propagate(train, modes, known, rng)
        labels = labels.with_modes(attribute, modes.labels, modes.assign(validation), modes.counts)
        if attribute == TARGET:
            labels = scored(labels, data, np.nan_to_num(train.x) if discovery.takes_gaps else train.x)
    return labels


def scored(labels: ModeLabels, data: Dataset, x: np.ndarray) -> ModeLabels:
    """The same modes, with the target's scored as clusters of `x` and against any true ones."""
    modes = labels.train[:, TARGET].numpy()
    nuisance = data.train.rows.nuisance.numpy()
    details = {"counts": list(labels.counts[TARGET]), "mode_nuisance": contingency(modes, nuisance).tolist()}
    truth = None
    if data.train.true_modes is not None:
        truth = data.train.true_modes[:, TARGET].numpy()
        details["match"] = contingency(truth, modes).tolist()
    scores = score_modes(x, data.train.rows.target.numpy(), nuisance, modes, truth)
    return replace(labels, scores=scores, details=details)
