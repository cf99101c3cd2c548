"""The critics' last layers, with a backward pass of their own."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

SLOPE = 0.2


class _Verdict(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, hidden: Tensor, weight: Tensor) -> Tensor:
        active = F.leaky_relu_(hidden.detach(), SLOPE)
        context.save_for_backward(active, weight)
        return torch.bmm(weight.mT, active.mT).mT

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        active, weight = context.saved_tensors
        of_weight = torch.bmm(gradient.mT, active).mT
        through = torch.ops.aten.leaky_relu_backward.grad_input
        return through(gradient * weight.mT, active, SLOPE, True, grad_input=active), of_weight


def verdict(hidden: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu(hidden) @ weight` for one output, overwriting `hidden`.

    Autograd would do this with matrix products of inner size one, which take longer than all the rest of a critic.
    """
    return _Verdict.apply(hidden, weight)
