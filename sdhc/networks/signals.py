"""Table 7's two 1-D convolutional encoders. Both map (rows, channels, samples) to (rows, 128)."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import nn


class _Layer(NamedTuple):
    channels: int
    kernel: int
    stride: int


def activity_encoder(channels: int) -> nn.Module:
    """For wearable sensors: UCI-HAR, RealWorld and HHAR."""
    layers = [_Layer(128, kernel=8, stride=2), _Layer(256, kernel=5, stride=2), _Layer(128, kernel=3, stride=1)]
    return _convolutions(channels, layers)


def vibration_encoder(channels: int) -> nn.Module:
    """For bearing vibration: MFD."""
    layers = [_Layer(64, kernel=32, stride=6), _Layer(128, kernel=8, stride=2), _Layer(128, kernel=8, stride=2)]
    return _convolutions(channels, layers)


def _convolutions(channels: int, layers: Sequence[_Layer]) -> nn.Sequential:
    """The convolutions, then the mean over time. ReLU is our choice: Table 7 names no activation."""
    network = nn.Sequential()
    for layer in layers:
        network.append(nn.Conv1d(channels, layer.channels, layer.kernel, layer.stride, bias=False))
        network.append(nn.BatchNorm1d(layer.channels))
        network.append(nn.ReLU(inplace=True))
        channels = layer.channels
    return network.extend([nn.AdaptiveAvgPool1d(1), nn.Flatten()])
