"""The encoder table. An encoder is an ordinary `nn.Module` from inputs to a (rows, width) representation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from sdhc.networks.mlp import mlp
from sdhc.networks.resnet import ResNet18
from sdhc.networks.signals import activity_encoder, vibration_encoder
from sdhc.registry import Registry


@dataclass(frozen=True)
class Encoder:
    build: Callable[[torch.Size], nn.Module]
    """From the shape of one input."""
    width: int
    standardise: bool = False
    """Whether each input is first centred and scaled by the training rows' statistics."""


def _mlp(width: int, standardise: bool, **options: object) -> Encoder:
    return Encoder(partial(mlp, width=width, **options), width, standardise)  # type: ignore[arg-type]


ENCODERS = Registry[Encoder](
    "encoder",
    {
        "toy": _mlp(16, True, activation=nn.Tanh, first_gain=1.75),
        "toy-paper": _mlp(16, False),
        "mlp": _mlp(128, False, batch_norm=True),
        "table": _mlp(64, True),
        "activity-cnn": Encoder(lambda shape: activity_encoder(shape[0]), 128),
        "vibration-cnn": Encoder(lambda shape: vibration_encoder(shape[0]), 128),
        "resnet18": Encoder(lambda _: ResNet18(pretrained=True), 512),
        "resnet18-random": Encoder(lambda _: ResNet18(pretrained=False), 512),
    },
)
