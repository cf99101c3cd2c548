"""What a discovery clusters: a data set's inputs, or a pre-trained network's representation of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.data.dataset import Attribute, Dataset, Rows
from sdhc.discovery import DISCOVERIES, Discovery
from sdhc.discovery.modes import Features
from sdhc.randomness import stream
from sdhc.training.job import Job

VALUES_AT_ONCE = 2**18


def clusters_inputs(config: RunConfig, discovery: Discovery) -> bool:
    return discovery.pretraining is None and DATASETS[config.data.name].raw_features


def pretraining_of(config: RunConfig) -> str | None:
    """The name of the pre-training that a run's discovery needs, if any."""
    if config.discovery is None:
        return None
    discovery = DISCOVERIES[config.discovery]
    if clusters_inputs(config, discovery) and "hidden_features" not in discovery.extra_inputs:
        return None
    return discovery.pretraining or "base"


def discovery_features(
    data: Dataset, attribute: int, config: RunConfig, discovery: Discovery, pretrained: Job | None
) -> tuple[Features, Features]:
    """The features of the training rows and of the validation rows, for finding one attribute's modes."""

    def features_of(rows: Rows) -> Features:
        if pretrained is not None and not clusters_inputs(config, discovery):
            x = representation(rows, pretrained, attribute)
        else:
            x = averaged_inputs(rows, discovery.reads, config.seed)
            if discovery.takes_gaps and rows.gaps is not None:
                x = np.where(rows.gaps.numpy(), np.nan, x)
        return labelled(x, rows, data.attributes, attribute)

    train = features_of(data.train.rows)
    if pretrained is not None and clusters_inputs(config, discovery):
        # From the very read that is clustered: a second one would show more of each row.
        inputs = torch.from_numpy(train.x).view(-1, *data.train.rows.shape)
        first_layer = pretrained.model.first_layer(inputs, attribute)
        train = replace(train, hidden_features=first_layer.nan_to_num(0, 0, 0).numpy())
    return train, features_of(data.validation.rows)


def labelled(x: np.ndarray, rows: Rows, attributes: Sequence[Attribute], attribute: int) -> Features:
    """Features whose target is one attribute, and whose nuisance is all the others together."""
    labels = rows.labels.numpy()
    others = [index for index in range(len(attributes)) if index != attribute]
    nuisance = np.ravel_multi_index(tuple(labels.T[others]), [len(attributes[index].values) for index in others])
    recordings = None if rows.recordings is None else rows.recordings.numpy()
    return Features(x, labels[:, attribute], nuisance, len(attributes[attribute].values), recordings)


def representation(rows: Rows, pretrained: Job, attribute: int) -> np.ndarray:
    z = pretrained.model.encode(rows, attribute)
    for objective, unit in pretrained.objectives:
        if objective.units[unit].attribute == attribute:
            z = objective.features(unit, z)
    return z.nan_to_num(0, 0, 0).numpy()


def averaged_inputs(rows: Rows, reads: int, seed: int) -> np.ndarray:
    """Each row's inputs as a vector. Where each read has new noise, the mean of so many reads."""
    if not rows.fresh:
        return rows.read().flatten(1).numpy()
    generator = stream(seed, "discovery reads")
    x = torch.empty(len(rows), rows.shape.numel())
    rows_at_once = max(VALUES_AT_ONCE // x.shape[1], 1)
    for start in range(0, len(rows), rows_at_once):
        part = slice(start, start + rows_at_once)
        total = rows.read(part, generator)
        for _ in range(reads - 1):
            total += rows.read(part, generator)
        torch.div(total.flatten(1), reads, out=x[part])
    return x.numpy()
