"""The encoder table. An encoder is an ordinary `nn.Module` from inputs to a (rows, width) representation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from sdhc.networks.mlp import mlp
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
        "toy": _mlp(16, True, activation=nn.Tanh, first_gain=3.0),
        "toy-paper": _mlp(16, False),
        "mlp": _mlp(128, False, batch_norm=True),
        "table": _mlp(64, True),
    },
)
