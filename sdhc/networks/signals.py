"""Table 7's two 1-D convolutional encoders. Both map (rows, channels, samples) to (rows, 128)."""

from collections.abc import Sequence

from torch import nn


def activity_encoder(channels: int) -> nn.Module:
    """For wearable sensors: UCI-HAR, RealWorld and HHAR."""
    return _convolutions(channels, [(128, 8, 2), (256, 5, 2), (128, 3, 1)])


def vibration_encoder(channels: int) -> nn.Module:
    """For bearing vibration: MFD."""
    return _convolutions(channels, [(64, 32, 6), (128, 8, 2), (128, 8, 2)])


def _convolutions(channels: int, layers: Sequence[tuple[int, int, int]]) -> nn.Sequential:
    """One block for each (width, kernel, stride), then the mean over time. ReLU is ours: Table 7 names none."""
    blocks = nn.Sequential()
    for width, kernel, stride in layers:
        blocks.extend(
            [nn.Conv1d(channels, width, kernel, stride, bias=False), nn.BatchNorm1d(width), nn.ReLU(inplace=True)]
        )
        channels = width
    return blocks.extend([nn.AdaptiveAvgPool1d(1), nn.Flatten()])
