"""Fused Adam, without `torch.optim.Adam`'s bookkeeping, which takes longer than a small model's whole update."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """Moves some stacked modules, each given with one rate for every model along its first axis."""

    def __init__(
        self,
        modules: Iterable[tuple[nn.Module, Sequence[float]]],
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0.0,
    ) -> None:
        rated = [(one, rates) for module, rates in modules for one in module.parameters() if one.requires_grad]
        distinct = {rate for _, rates in rated for rate in rates}
        self.parameters: list[Tensor] = [parameter for parameter, _ in rated]
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [torch.zeros((), device=parameter.device) for parameter in self.parameters]
        # The fused kernel has one rate. Where they differ, it works out each move at rate 1, for the model to scale.
        uneven = rated if len(distinct) > 1 else []
        self.rates = [parameter.new_tensor(rates)[:, None] for parameter, rates in uneven]
        self.moves = [torch.empty_like(parameter) for parameter, _ in uneven]
        self.full_rate = min(*distinct, torch.finfo().max) if len(distinct) == 1 else 1.0
        self.betas = betas
        self.weight_decay = weight_decay
        # A tensor, so that a captured CUDA graph sees it change.
        self.rate = torch.tensor(self.full_rate, device=self.parameters[0].device if self.parameters else None)

    def slow_to(self, share: float) -> None:
        self.rate.fill_(self.full_rate * share)

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        for parameter, move in zip(self.parameters, self.moves, strict=False):
            torch.mul(parameter, self.rate * -self.weight_decay, out=move)
        adam(
            self.moves or self.parameters,
            [gradient.contiguous() for gradient in gradients],
            self.means,
            self.squares,
            [],
            self.steps,
            fused=True,
            capturable=self.rate.is_cuda,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=self.rate,
            weight_decay=0.0 if self.moves else self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        for parameter, move, rates in zip(self.parameters, self.moves, self.rates, strict=False):
            parameter.view(len(rates), -1).addcmul_(move.view(len(rates), -1), rates)
