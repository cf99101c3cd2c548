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


class StackedLinear(nn.Module):
    """Linear layers from (models, rows, inputs) to (models, rows, outputs). Smaller ones are padded with zeros."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        inputs = max(one.in_features for one in layers)
        outputs = max(one.out_features for one in layers)
        weight = layers[0].weight.new_zeros(len(layers), inputs, outputs)
        bias = weight.new_zeros(len(layers), 1, outputs)
        for at, layer in enumerate(layers):
            _share(layer.weight, weight[at, : layer.in_features, : layer.out_features].T)
            if layer.bias is not None:
                _share(layer.bias, bias[at, 0, : layer.out_features])
        self.weight = nn.Parameter(weight)
        self.bias = None if layers[0].bias is None else nn.Parameter(bias)

    def forward(self, x: Tensor) -> Tensor:
        return torch.bmm(x, self.weight) if self.bias is None else torch.baddbmm(self.bias, x, self.weight)


class StackedHead(StackedLinear):
    """Classifiers with any numbers of classes, giving log-probabilities of shape (models, classes, rows).

    With the rows last, the softmax is vectorised over them; over a last axis of two classes it is not.
    """

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__(layers)
        assert self.bias is not None
        for at, layer in enumerate(layers):
            self.bias.data[at, 0, layer.out_features :] = -1e30

    def forward(self, x: Tensor) -> Tensor:
        assert self.bias is not None
        return torch.baddbmm(self.bias.mT, self.weight.mT, x.mT).log_softmax(1)


class StackedBatchNorm(nn.Module):
    running_mean: Tensor
    running_var: Tensor

    def __init__(self, layers: Sequence[nn.BatchNorm1d]) -> None:
        super().__init__()
        self.momentum = layers[0].momentum or 0.1
        self.eps = layers[0].eps
        self.weight = nn.Parameter(_joined([layer.weight for layer in layers]))
        self.bias = nn.Parameter(_joined([layer.bias for layer in layers]))
        for name in ("running_mean", "running_var"):
            self.register_buffer(name, _joined([getattr(layer, name) for layer in layers]))

    def forward(self, x: Tensor) -> Tensor:
        models, rows, width = x.shape
        state = self.running_mean, self.running_var, self.weight, self.bias
        normal = F.batch_norm(x.transpose(0, 1).reshape(rows, -1), *state, self.training, self.momentum, self.eps)
        return normal.view(rows, models, width).transpose(0, 1)


class Adapter(nn.ModuleList):
    """Any modules at all, run one after another."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([module(rows) for module, rows in zip(self, x, strict=True)])


class Mixed(nn.Module):
    """Encoders of several widths. Each width is a stack of its own, and narrower outputs are padded with zeros."""

    def __init__(self, encoders: Sequence[nn.Module], widths: Sequence[int], device: torch.device) -> None:
        super().__init__()
        groups = [[at for at, own in enumerate(widths) if own == width] for width in sorted(set(widths))]
        self.stacks = nn.ModuleList(stack([encoders[at] for at in group]) for group in groups)
        self.groups = [torch.tensor(group, device=device) for group in groups]
        self.order = torch.cat(self.groups).argsort()
        self.width = max(widths)

    def forward(self, x: Tensor) -> Tensor:
        parts = []
        for own, group in zip(self.stacks, self.groups, strict=True):
            z = own(x[: len(group)] if x.stride(0) == 0 else x.index_select(0, group))
            parts.append(z if z.shape[2] == self.width else F.pad(z, (0, self.width - z.shape[2])))
        return torch.cat(parts).index_select(0, self.order)


def stackable(module: nn.Module) -> bool:
    """Whether the module is a plain perceptron."""
    if type(module) is nn.BatchNorm1d:
        return module.affine and module.track_running_stats and module.momentum is not None
    if type(module) is nn.Sequential:
        return all(map(stackable, module))
    return type(module) in (nn.Linear, nn.Flatten, *ELEMENTWISE)


def stack(modules: Sequence[Any]) -> nn.Module:
    """One module from (models, rows, ...) to (models, rows, width) that runs all of these, which must be alike."""
    first = modules[0]
    if not stackable(first):
        return Adapter(modules)
    if isinstance(first, nn.Sequential):
        return nn.Sequential(*(stack(layers) for layers in zip(*modules, strict=True)))
    if isinstance(first, nn.Linear):
        return StackedLinear(modules)
    if isinstance(first, nn.BatchNorm1d):
        return StackedBatchNorm(modules)
    return nn.Flatten(2) if isinstance(first, nn.Flatten) else first


def _share(own: Tensor, view: Tensor) -> None:
    view.copy_(own.data)
    own.data = view


def _joined(parts: Sequence[Tensor]) -> Tensor:
    whole = torch.cat([part.data for part in parts])
    for part, view in zip(parts, whole.chunk(len(parts)), strict=True):
        part.data = view
    return whole
