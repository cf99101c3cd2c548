"""Table 7's two-layer encoder."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def halve(images: Tensor) -> Tensor:
    """Sum each 2 x 2 square of pixels, which leaves the first layer a quarter of its work. Faster than `avg_pool2d`."""
    rows = images[..., ::2, :] + images[..., 1::2, :]
    return rows[..., ::2] + rows[..., 1::2]


def mlp(
    shape: torch.Size,
    width: int,
    activation: Callable[[], nn.Module] = nn.ReLU,
    batch_norm: bool = False,
    first_gain: float = 1.0,
) -> nn.Sequential:
    """Two fully connected layers.

    Args:
        shape: Of one input.
        width: Of both layers.
        activation: Follows each layer.
        batch_norm: Whether to normalise before the activations.
        first_gain: Scales the first layer's initial weights. Steeper units find narrow modes sooner.
    """
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, gain in ((shape.numel(), first_gain), (width, 1.0)):
        linear = nn.Linear(inputs, width, bias=not batch_norm)
        for parameter in linear.parameters():
            parameter.data *= gain
        layers += [linear, nn.BatchNorm1d(width), activation()] if batch_norm else [linear, activation()]
    return nn.Sequential(*layers)
