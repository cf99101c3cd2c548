"""The modes that a method is given: none, the true ones, or a discovery's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.data.dataset import Dataset, Rows
from sdhc.discovery import DISCOVERIES, Discovery
from sdhc.discovery.attribute_columns import own_columns
from sdhc.discovery.modes import Modes, propagate, reveal
from sdhc.evaluation.accuracy import contingency
from sdhc.evaluation.clustering import score_modes
from sdhc.randomness import numpy_stream, stream
from sdhc.training.job import Job


@dataclass
class Labelling:
    train: Tensor
    """Shape (rows, attributes). An attribute without modes repeats its value."""
    validation: Tensor
    counts: tuple[tuple[int, ...], ...]
    scores: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)


def no_modes(data: Dataset) -> Labelling:
    counts = tuple((1,) * len(attribute.values) for attribute in data.attributes)
    return Labelling(data.train.rows.labels, data.validation.rows.labels, counts)


def true_modes(data: Dataset) -> Labelling:
    assert data.train.modes is not None and data.validation.modes is not None
    counts = tuple((len(one.modes) // len(one.values) or 1,) * len(one.values) for one in data.attributes)
    return Labelling(data.train.modes, data.validation.modes, counts)


def _reads_inputs(config: RunConfig, discovery: Discovery) -> bool:
    """Whether the discovery clusters the inputs, and not a representation."""
    return not discovery.pretraining and (config.data.name not in DATASETS or DATASETS[config.data.name].raw_features)


def pretraining_of(config: RunConfig) -> str | None:
    if config.discovery is None:
        return None
    discovery = DISCOVERIES[config.discovery]
    return (
        None
        if _reads_inputs(config, discovery) and not discovery.uses_hidden_features
        else discovery.pretraining or "base"
    )


def features(rows: Rows, reads: int, seed: int, pretrained: Job | None = None, attribute: int = 0) -> np.ndarray:
    """What a discovery clusters: a pre-trained representation, or the inputs averaged over some reads."""
    if pretrained is not None:
        z = pretrained.model.encode(rows, attribute)
        for objective, unit in pretrained.objectives:
            if objective.units[unit].attribute == attribute:
                z = objective.features(unit, z)
        return z.nan_to_num(0, 0, 0).numpy()
    if not rows.fresh:
        return rows.read().flatten(1).numpy()
    generator = stream(seed, "discovery reads")
    x = torch.empty(len(rows), rows.shape.numel())
    size = max(2**18 // x.shape[1], 1)
    for part in (slice(start, start + size) for start in range(0, len(rows), size)):
        total = rows.read(part, generator)
        for _ in range(reads - 1):
            total += rows.read(part, generator)
        torch.div(total.flatten(1), reads, out=x[part])
    return x.numpy()


def _first_layer(pretrained: Job, x: np.ndarray, attribute: int) -> np.ndarray:
    """Of the very read that is clustered: a second one would show more of each row."""
    inputs = torch.from_numpy(x).view(-1, *pretrained.rows.shape)
    return pretrained.model.first_layer(inputs, attribute).nan_to_num(0, 0, 0).numpy()


def discover(data: Dataset, config: RunConfig, discovery: Discovery, pretrained: Job | None) -> Labelling:
    """Find each multimodal attribute's modes from the training rows, and carry them over to validation."""
    plain = no_modes(data)
    rng = numpy_stream(config.seed, "discovery")
    found = Labelling(plain.train.clone(), plain.validation.clone(), plain.counts)
    multimodal = [k for k, attribute in enumerate(data.attributes) if attribute.multimodal]
    splits = (data.train.rows, data.validation.rows)
    count = None if config.modes == "auto" else config.modes
    source = None if _reads_inputs(config, discovery) else pretrained
    for k in multimodal:
        x, held = (features(rows, discovery.reads, config.seed, source, k) for rows in splits)
        aid = [_first_layer(pretrained, x, k)] if pretrained and not source else []
        if len(multimodal) > 1 and source is None:
            own = own_columns(x, plain.train.numpy(), k)
            x = x[:, own]
            held = held[:, own]
        labels, held_labels = (_target_and_nuisance(rows, k, plain.counts) for rows in splits)
        clusters = np.asarray(discovery.cluster(x, *labels, count, rng, *aid))
        if config.mode_labels:
            known = reveal(true_modes(data).train[:, k].numpy(), config.mode_labels, rng)
            clusters = propagate(x, *labels, clusters, known, rng)
        modes = Modes.describe(x, *labels, clusters, len(plain.counts[k]))
        found.train[:, k] = torch.from_numpy(modes.labels)
        found.validation[:, k] = torch.from_numpy(modes.assign(held, *held_labels))
        found.counts = (*found.counts[:k], modes.counts, *found.counts[k + 1 :])
        if k == 0:
            judge(found, data, x)
    return found


def judge(found: Labelling, data: Dataset, x: np.ndarray) -> None:
    """Score the target's modes. This is the only use of the true modes, and training never sees the result."""
    modes = found.train[:, 0].numpy()
    truth = None if data.train.modes is None else data.train.modes[:, 0].numpy()
    target, nuisance = data.train.rows.labels.numpy().T[:2]
    found.scores = score_modes(x, target, nuisance, modes, truth)
    found.details = {"counts": list(found.counts[0]), "mode_nuisance": contingency(modes, nuisance).tolist()}
    if truth is not None:
        found.details["match"] = contingency(truth, modes).tolist()


def _target_and_nuisance(rows: Rows, attribute: int, counts: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """One attribute's labels, and one code for all the others' together."""
    labels = rows.labels.numpy()
    others = [k for k in range(len(counts)) if k != attribute]
    return labels[:, attribute], np.ravel_multi_index(tuple(labels.T[others]), [len(counts[k]) for k in others])
