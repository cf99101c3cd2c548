"""Fused Adam, without `torch.optim.Adam`'s bookkeeping, which takes longer than a small model's whole update."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    def __init__(
        self,
        parameters: Iterable[Tensor],
        rate: float,
        betas: tuple[float, float] = (0.9, 0.999),
        weight_decay: float = 0.0,
    ) -> None:
        self.parameters: list[Tensor] = [parameter for parameter in parameters if parameter.requires_grad]
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.steps = [torch.zeros((), device=parameter.device) for parameter in self.parameters]
        self.full_rate, self.betas, self.weight_decay = rate, betas, weight_decay
        # A tensor, so that a captured CUDA graph sees it change.
        self.rate = torch.tensor(rate, device=self.parameters[0].device if self.parameters else None)

    def slow_to(self, share: float) -> None:
        self.rate.fill_(self.full_rate * share)

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        state = self.parameters, [gradient.contiguous() for gradient in gradients], self.means, self.squares
        adam(
            *state,
            [],
            self.steps,
            fused=True,
            capturable=self.rate.is_cuda,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=self.betas[0],
            beta2=self.betas[1],
            lr=self.rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )


def parameters(modules: Iterable[nn.Module]) -> list[Tensor]:
    return [parameter for module in modules for parameter in module.parameters()]
