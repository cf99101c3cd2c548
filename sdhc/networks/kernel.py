"""An encoder that needs no gradients: each input's similarity to some fixed points."""

import torch
from torch import Tensor, nn

MAX_LANDMARKS = 1000


def matern(distances: Tensor) -> Tensor:
    """The Matérn 3/2 kernel."""
    return (1 + distances) * (-distances).exp()


class KernelFeatures(nn.Module):
    """Weighs each column by its relevance, and gives the kernel between the row and each landmark."""

    relevance: Tensor
    landmarks: Tensor

    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        self.register_buffer("relevance", torch.ones(shape.numel()))
        self.register_buffer("landmarks", torch.zeros(MAX_LANDMARKS, shape.numel()))

    def forward(self, x: Tensor) -> Tensor:
        return matern(torch.cdist(x.flatten(1) * self.relevance, self.landmarks))
