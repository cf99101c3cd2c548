"""Many ordinary modules run as one, along a leading axis of models.

Stacking points each module's weights at its slice of the stack's. So the ordinary modules stay current while the
stack trains, and nothing has to be copied back.
"""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

ELEMENTWISE = (nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.GELU, nn.SiLU, nn.Identity)
IMPOSSIBLE_LOGIT = -1e30
"""For the classes that a padded classifier lacks. It is finite, so that multiplying by zero gives zero."""


class StackedLinear(nn.Module):
    """Linear layers from (models, rows, inputs) to (models, rows, outputs). Smaller ones are padded with zeros."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        inputs = max(layer.in_features for layer in layers)
        outputs = max(layer.out_features for layer in layers)
        weight = layers[0].weight.new_zeros(len(layers), inputs, outputs)
        bias = weight.new_zeros(len(layers), 1, outputs)
        for model, layer in enumerate(layers):
            _move_into(layer.weight, weight[model, : layer.in_features, : layer.out_features].T)
            if layer.bias is not None:
                _move_into(layer.bias, bias[model, 0, : layer.out_features])
        self.weight = nn.Parameter(weight)
        self.bias = None if layers[0].bias is None else nn.Parameter(bias)

    def forward(self, x: Tensor) -> Tensor:
        if self.bias is None:
            return torch.bmm(x, self.weight)
        return torch.baddbmm(self.bias, x, self.weight)


class StackedHead(StackedLinear):
    """Classifiers with any numbers of classes, giving log-probabilities of shape (models, classes, rows).

    With the rows last, the softmax is vectorised over them; over a last axis of two classes it is not.
    """

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__(layers)
        assert self.bias is not None
        for model, layer in enumerate(layers):
            self.bias.data[model, 0, layer.out_features :] = IMPOSSIBLE_LOGIT

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        return torch.baddbmm(self.bias.mT, self.weight.mT, x.mT).log_softmax(1)


class StackedBatchNorm(nn.Module):
    """Batch normalisation of every model's features side by side, which keeps their statistics apart."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, layers: Sequence[nn.BatchNorm1d]) -> None:
        super().__init__()
        self.momentum = layers[0].momentum or 0.1
        self.eps = layers[0].eps
        self.weight = nn.Parameter(_concatenate_in_place([layer.weight for layer in layers]))
        self.bias = nn.Parameter(_concatenate_in_place([layer.bias for layer in layers]))
        for name in ("running_mean", "running_var"):
            self.register_buffer(name, _concatenate_in_place([getattr(layer, name) for layer in layers]))

    def forward(self, x: Tensor) -> Tensor:
        models, rows, width = x.shape
        features = x.transpose(0, 1).reshape(rows, models * width)
        normalised = F.batch_norm(
            features,
            self.running_mean,
            self.running_var,
            self.weight,
            self.bias,
            self.training,
            self.momentum,
            self.eps,
        )
        return normalised.view(rows, models, width).transpose(0, 1)


class LoopedStack(nn.ModuleList):
    """Modules that have no stacked form, run one after another."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([module(rows) for module, rows in zip(self, x, strict=True)])


class MixedWidthStack(nn.Module):
    """Encoders of several widths. Each width is a stack of its own, and narrower outputs are padded with zeros."""

    def __init__(self, encoders: Sequence[nn.Module], widths: Sequence[int], device: torch.device) -> None:
        super().__init__()
        self.stacks = nn.ModuleList()
        self.slots: list[Tensor] = []
        """For each stack, the positions of its encoders among all those given."""
        for width in sorted(set(widths)):
            slots = [slot for slot in range(len(encoders)) if widths[slot] == width]
            self.stacks.append(stack([encoders[slot] for slot in slots]))
            self.slots.append(torch.tensor(slots, device=device))
        self.original_order = torch.cat(self.slots).argsort()
        self.width = max(widths)

    def forward(self, x: Tensor) -> Tensor:
        # When x is one batch expanded over the encoders, a slice of it spares a copy.
        inputs_are_shared = x.stride(0) == 0
        outputs = []
        for module, slots in zip(self.stacks, self.slots, strict=True):
            z = module(x[: len(slots)] if inputs_are_shared else x.index_select(0, slots))
            padding = self.width - z.shape[2]
            outputs.append(F.pad(z, (0, padding)) if padding else z)
        return torch.cat(outputs).index_select(0, self.original_order)


def stackable(module: nn.Module) -> bool:
    """Whether the module is a plain perceptron, whose layers all have a stacked form."""
    if type(module) is nn.BatchNorm1d:
        return module.affine and module.track_running_stats and module.momentum is not None
    if type(module) is nn.Sequential:
        return all(map(stackable, module))
    return type(module) in (nn.Linear, nn.Flatten, *ELEMENTWISE)


def stack(modules: Sequence[Any]) -> nn.Module:
    """One module from (models, rows, ...) to (models, rows, width) that runs all of these, which must be alike."""
    first = modules[0]
    if not stackable(first):
        return LoopedStack(modules)
    if isinstance(first, nn.Sequential):
        return nn.Sequential(*(stack(layers) for layers in zip(*modules, strict=True)))
    if isinstance(first, nn.Linear):
        return StackedLinear(modules)
    if isinstance(first, nn.BatchNorm1d):
        return StackedBatchNorm(modules)
    if isinstance(first, nn.Flatten):
        return nn.Flatten(start_dim=2)
    return first  # An activation, which takes any shape.


def _move_into(tensor: Tensor, view: Tensor) -> None:
    """Copy a tensor's values into a view of the stack's memory, and make the tensor use that memory from now on."""
    view.copy_(tensor.data)
    tensor.data = view


def _concatenate_in_place(tensors: Sequence[Tensor]) -> Tensor:
    """Join tensors of one size, and make each use its part of the result's memory from now on."""
    joined = torch.cat([tensor.data for tensor in tensors])
    for tensor, view in zip(tensors, joined.chunk(len(tensors)), strict=True):
        tensor.data = view
    return joined
