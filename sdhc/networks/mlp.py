"""Table 7's two-layer encoder."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from sdhc.errors import InputError


def pool_2x2(images: Tensor) -> Tensor:
    """The square root of each 2 x 2 square's sum, which leaves the first layer a quarter of its work."""
    if images.ndim != 4 or images.shape[2] % 2 or images.shape[3] % 2:
        raise InputError(f"A pooled encoder cannot read inputs of shape {tuple(images.shape[1:])}. Choose another.")
    row_sums = images[..., ::2, :] + images[..., 1::2, :]
    sums = row_sums[..., ::2] + row_sums[..., 1::2]
    # MKL's square root has a slow path for exact zeros.
    return sums.clamp_min_(1e-12).sqrt_()


def mlp(
    shape: torch.Size,
    width: int,
    activation: Callable[[], nn.Module] = nn.ReLU,
    batch_norm: bool = False,
    weight_scales: tuple[float, float] = (1.0, 1.0),
) -> nn.Sequential:
    """Two fully connected layers.

    Args:
        shape: Of one input.
        width: Of both layers.
        activation: Follows each layer.
        batch_norm: Whether to normalise before the activations.
        weight_scales: Scale each layer's initial weights. Steeper units find narrow modes sooner.
    """
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, scale in zip((shape.numel(), width), weight_scales, strict=True):
        linear = nn.Linear(inputs, width, bias=not batch_norm)
        for parameter in linear.parameters():
            parameter.data *= scale
        layers.append(linear)
        if batch_norm:
            layers.append(nn.BatchNorm1d(width))
        layers.append(activation())
    return nn.Sequential(*layers)
