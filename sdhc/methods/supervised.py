"""The prediction losses of Eq. 4, and GroupDRO's reweighting of the first."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sdhc.methods.objective import BlockLabels, Objective, Outputs, StackMember, Unit, one_hot
from sdhc.networks.stacked import StackedHead

GROUP_DRO_STEP = 0.01
"""GroupDRO's step size for the cells' weights, at a `strength` of 1."""


class AttributeLoss(Objective):
    """L_ac: the cross-entropy of each encoder's prediction of its own attribute."""

    label = "attributes"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.max_values = max(unit.member.value_count(unit.attribute) for unit in units)

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        return [Unit(member, attribute) for attribute in range(len(member.slots))]

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        """The coefficients that turn log-probabilities into a mean cross-entropy: -1 / rows at each true value."""
        values = self.select_labels(labels.values)
        batch_size = values.shape[-1]
        return (one_hot(values, self.max_values) / -batch_size,)

    def forward(self, outputs: Outputs, coefficients: Tensor) -> Tensor:
        log_p = outputs.log_p
        if log_p.shape != coefficients.shape:  # Some of the stack's models do not use this loss.
            log_p = log_p[self.slots, : self.max_values]
        return (log_p * coefficients).sum((1, 2))


class ModeLoss(Objective):
    """w_m L_mc: the cross-entropy of a linear prediction of the mode, which makes the representation keep it."""

    label = "modes"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.max_modes = max(unit.mode_count for unit in units)
        self.head = StackedHead(self.build_modules(lambda unit: nn.Linear(unit.member.width, unit.mode_count)))
        self.mode_weights = self.per_unit(lambda unit: unit.member.recipe.mode_weight)[:, None, None]

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        return [unit for unit in super().units_of(member) if member.attributes[unit.attribute].multimodal]

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        """The coefficients of the log-probabilities: -w_m / rows at each row's mode."""
        modes = self.select_labels(labels.modes)
        batch_size = modes.shape[-1]
        return (one_hot(modes, self.max_modes) * (self.mode_weights / -batch_size),)

    def forward(self, outputs: Outputs, coefficients: Tensor) -> Tensor:
        log_p = self.head(outputs.z.index_select(0, self.slots))
        return (log_p * coefficients).sum((1, 2))


class WorstGroupLoss(Objective):
    """Online GroupDRO (Sagawa et al., 2020) over (mode, nuisance) cells: cells with a high loss gain weight."""

    label = "worst cell"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.nuisances = self.per_unit(lambda unit: unit.nuisance)
        self.max_values = max(len(attribute.values) for attribute in units[0].member.attributes)
        max_cells = self.max_values * max(unit.mode_count for unit in units)
        self.step_sizes = self.per_unit(lambda unit: GROUP_DRO_STEP * unit.member.recipe.strength)[:, None]
        self.log_weights = torch.zeros(len(units), max_cells, device=self.device)

    @classmethod
    def uses_strength(cls) -> bool:
        return True

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        modes = self.select_labels(labels.modes)
        nuisance = self.select_labels(labels.values, self.nuisances)
        cells = modes * self.max_values + nuisance
        return self.select_labels(labels.values), cells

    def forward(self, outputs: Outputs, values: Tensor, cells: Tensor) -> Tensor:
        log_p = outputs.log_p.index_select(0, self.slots)
        row_losses = -log_p.gather(1, values.unsqueeze(1)).squeeze(1)
        cell_sizes = torch.zeros_like(self.log_weights).scatter_add_(1, cells, torch.ones_like(row_losses))
        cell_losses = torch.zeros_like(cell_sizes).scatter_add(1, cells, row_losses) / cell_sizes.clamp_min(1)
        self.log_weights += self.step_sizes * cell_losses.detach()
        cell_weights = self.log_weights.masked_fill(cell_sizes == 0, -torch.inf).softmax(1)
        return (cell_weights * cell_losses).sum(1)
