"""The encoder table. An encoder is an ordinary `nn.Module` from inputs to a (rows, width) representation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from sdhc.networks.kernel import MAX_LANDMARKS, KernelFeatures
from sdhc.networks.mlp import mlp, pool_2x2
from sdhc.networks.resnet import ResNet18
from sdhc.networks.signals import activity_encoder, vibration_encoder
from sdhc.registry import Registry


@dataclass(frozen=True)
class Encoder:
    """One row of the encoder table."""

    build: Callable[[torch.Size], nn.Module]
    """From the shape of one input."""
    width: int
    standardise: bool = False
    """Whether each input is first centred and scaled by the training rows' statistics."""
    reduce: Callable[[Tensor], Tensor] | None = None
    """A fixed first step, taken once for each batch however many encoders read it."""
    companion: "Encoder | None" = None
    """A narrower encoder for the nuisances, whose representations only serve the constraints."""


def _mlp(width: int, standardise: bool = False, **options: Any) -> Encoder:
    return Encoder(partial(mlp, width=width, **options), width, standardise)


ENCODERS = Registry[Encoder](
    "encoder",
    {
        "toy": _mlp(16, standardise=True, activation=nn.Tanh, weight_scales=(2.0, 1.5)),
        "toy-paper": _mlp(16),
        "mlp": _mlp(128, batch_norm=True),
        "mlp-pooled": replace(_mlp(128, batch_norm=True), reduce=pool_2x2, companion=_mlp(16, batch_norm=True)),
        "table": _mlp(64, standardise=True),
        "kernel": Encoder(KernelFeatures, MAX_LANDMARKS),
        "activity-cnn": Encoder(lambda shape: activity_encoder(shape[0]), 128),
        "vibration-cnn": Encoder(lambda shape: vibration_encoder(shape[0]), 128),
        "resnet18": Encoder(lambda _: ResNet18(pretrained=True), 512),
        "resnet18-random": Encoder(lambda _: ResNet18(pretrained=False), 512),
    },
)
