"""The critics' output layer, with a backward pass of its own."""

from typing import Any

import torch
from torch import Tensor

LEAKY_SLOPE = 0.2


class _SingleOutputProduct(torch.autograd.Function):
    """`hidden @ weight` for a weight of one column. The gradient of `hidden` is then a broadcast multiplication."""

    @staticmethod
    def forward(context: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(hidden, weight)
        return torch.bmm(weight.mT, hidden.mT).mT

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        hidden, weight = context.saved_tensors
        hidden_gradient = gradient * weight.mT
        weight_gradient = torch.bmm(gradient.mT, hidden).mT
        return hidden_gradient, weight_gradient


def critic_logits(hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`hidden @ weight + bias`, from (critics, pairs, width) to (critics, pairs, 1).

    Autograd's own backward pass uses matrix products of inner size one, which are slow. With it, on one CPU core,
    A-CMI and SD-HC took 21% longer on toy data on the paper schedule, and 25% longer with five seeds.
    """
    return _SingleOutputProduct.apply(hidden, weight) + bias
