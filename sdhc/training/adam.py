"""AdamW with a learning rate for each model of a stack, on torch's functional `adam`.

`torch.optim.AdamW` has one rate for a whole tensor, so runs with different rates could not share a stack. With it
(fused), on one CPU core, a sweep of SD-HC over six rates on toy data took 2.8 s in place of 0.7 s, and a toy comparison
on the paper schedule took 17% longer. Its first use also adds 1.4 s of imports to a process.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class ModuleRates(NamedTuple):
    """A stacked module, and the learning rate of each model along its first axis."""

    module: nn.Module
    rates: Sequence[float]


class StackedAdam:
    """Updates stacked modules in place, from gradients given in the order of `parameters`."""

    def __init__(
        self, modules: Iterable[ModuleRates], betas: tuple[float, float] = (0.9, 0.999), weight_decay: float = 0.0
    ) -> None:
        self.betas = betas
        self.weight_decay = weight_decay
        self.parameters: list[Tensor] = []
        self.model_rates: list[Tensor] = []
        distinct_rates: set[float] = set()
        for module, rates in modules:
            for parameter in module.parameters():
                if parameter.requires_grad:
                    self.parameters.append(parameter)
                    self.model_rates.append(parameter.new_tensor(rates)[:, None])
                    distinct_rates.update(rates)
        self.first_moments = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.second_moments = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.step_counts = [torch.zeros((), device=parameter.device) for parameter in self.parameters]

        self.shares_one_rate = len(distinct_rates) == 1
        if self.shares_one_rate:
            # A rate beyond float32 must make its run diverge, not raise an overflow error.
            self.base_rate = min(distinct_rates.pop(), torch.finfo().max)
            self.updates: list[Tensor] = []
        else:
            self.base_rate = 1.0
            self.updates = [torch.empty_like(parameter) for parameter in self.parameters]
        # A tensor, so that a captured CUDA graph sees it change.
        self.rate = torch.tensor(self.base_rate, device=self.parameters[0].device if self.parameters else None)

    def scale_rates(self, factor: float) -> None:
        """Set every model's rate to this multiple of its initial rate."""
        self.rate.fill_(self.base_rate * factor)

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        if self.shares_one_rate:
            self._apply_adam(self.parameters, gradients, self.weight_decay)
            return
        # The fused kernel takes one rate. So compute the updates at a base rate of 1, then scale each model's own.
        for parameter, update in zip(self.parameters, self.updates, strict=True):
            torch.mul(parameter, self.rate * -self.weight_decay, out=update)
        self._apply_adam(self.updates, gradients, weight_decay=0.0)
        for parameter, update, rates in zip(self.parameters, self.updates, self.model_rates, strict=True):
            parameter.view(len(rates), -1).addcmul_(update.view(len(rates), -1), rates)

    def _apply_adam(self, tensors: list[Tensor], gradients: Sequence[Tensor], weight_decay: float) -> None:
        beta1, beta2 = self.betas
        adam(
            params=tensors,
            grads=[gradient.contiguous() for gradient in gradients],
            exp_avgs=self.first_moments,
            exp_avg_sqs=self.second_moments,
            max_exp_avg_sqs=[],
            state_steps=self.step_counts,
            fused=True,
            capturable=self.rate.is_cuda,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=beta1,
            beta2=beta2,
            lr=self.rate,
            weight_decay=weight_decay,
            eps=1e-8,
            maximize=False,
        )
