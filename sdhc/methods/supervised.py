"""The prediction losses of Eq. 4, and GroupDRO's reweighting of the first."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sdhc.methods.objective import Block, Member, Objective, Outputs, Unit, one_hot
from sdhc.networks.stacked import StackedHead


def _most_values(member: Member) -> int:
    return max(member.values(k) for k in range(len(member.slots)))


class AttributeLoss(Objective):
    """L_ac: each encoder predicts its own attribute."""

    label = "attributes"

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        return [Unit(member, k) for k in range(len(member.slots))]

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        labels = self.own(block.values)
        return (one_hot(labels, max(_most_values(unit.member) for unit in self.units)) / -labels.shape[-1],)

    def forward(self, out: Outputs, wanted: Tensor) -> Tensor:
        whole = out.log_p.shape == wanted.shape
        return ((out.log_p if whole else out.log_p[self.slots, : wanted.shape[1]]) * wanted).sum((1, 2))


class ModeLoss(Objective):
    """w_m L_mc: the representation predicts the mode, so that it keeps it."""

    label = "modes"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.head = StackedHead(self.built(lambda u: nn.Linear(u.member.width, sum(u.member.counts[u.attribute]))))
        self.weights = self.each(lambda unit: unit.member.recipe.mode_weight)[:, None, None]

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        return [Unit(member, k) for k in member.scored if member.attributes[k].multimodal]

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        modes = self.own(block.modes)
        return (one_hot(modes, self.head.weight.shape[-1]) * (self.weights / -modes.shape[-1]),)

    def forward(self, out: Outputs, wanted: Tensor) -> Tensor:
        return (self.head(out.z.index_select(0, self.slots)) * wanted).sum((1, 2))


class WorstGroupLoss(Objective):
    """Online GroupDRO (Sagawa et al., 2020) over (mode, nuisance) cells: cells with a high loss gain weight."""

    label = "worst cell"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        member = units[0].member
        self.nuisances = self.each(lambda unit: unit.member.others(unit.attribute)[0])
        self.values = max(map(member.values, range(len(member.attributes))))
        cells = self.values * max(sum(unit.member.counts[unit.attribute]) for unit in units)
        self.rates = self.each(lambda unit: 0.01 * unit.member.recipe.strength)[:, None]
        self.log_weights = torch.zeros(len(units), cells, device=self.device)

    @classmethod
    def weighted(cls) -> bool:
        return True

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        cells = self.own(block.modes) * self.values + block.values[self.models, self.nuisances].transpose(0, 1)
        return self.own(block.values), cells

    def forward(self, out: Outputs, labels: Tensor, cells: Tensor) -> Tensor:
        losses = -out.log_p.index_select(0, self.slots).gather(1, labels[:, None])[:, 0]
        sizes = torch.zeros_like(self.log_weights).scatter_add_(1, cells, torch.ones_like(losses))
        means = torch.zeros_like(sizes).scatter_add(1, cells, losses) / sizes.clamp_min(1)
        self.log_weights += self.rates * means.detach()
        return (self.log_weights.masked_fill(sizes == 0, -torch.inf).softmax(1) * means).sum(1)
