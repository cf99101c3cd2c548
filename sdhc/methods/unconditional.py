"""The baselines of Appendix I that relate one attribute's representation to another attribute, with no groups."""

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from sdhc.methods.objective import Block, Member, Objective, Outputs, Unit, one_hot, perceptron


def squared_distances(z: Tensor) -> Tensor:
    lengths = z.square().sum(-1, keepdim=True)
    return torch.baddbmm(lengths + lengths.mT, z, z.mT, alpha=-2).clamp_min(0)


def standardised(z: Tensor) -> Tensor:
    """Centred and of unit mean square, so that an encoder cannot escape a loss by changing its scale."""
    centred = z - z.mean(1, keepdim=True)
    return centred * (centred.square().mean((1, 2), keepdim=True) + 1e-6).rsqrt()


class Pairwise(Objective):
    """A loss for each ordered pair of attributes. A unit's part is the other attribute."""

    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.other_attributes = self.each(lambda unit: unit.part)
        self.other_slots = self.each(lambda unit: unit.member.slots[unit.part])

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        return [Unit(member, k, other) for k in range(len(member.attributes)) for other in member.others(k)]

    @classmethod
    def kind(cls, unit: Unit) -> Hashable:
        return unit.member.values(unit.part)

    def other_values(self, block: Block) -> Tensor:
        """One-hot, shape (steps, units, values, rows)."""
        labels = block.values[self.models, self.other_attributes].transpose(0, 1)
        return one_hot(labels, self.units[0].member.values(self.units[0].part))


class MeanDiscrepancy(Pairwise):
    """MMD (Lin et al., 2020): z_k has one distribution under every value of the other attribute."""

    label = "mean discrepancy"
    role = "penalty"

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        members = self.other_values(block)
        sizes = members.sum(-1, keepdim=True)
        rows = members.shape[-1]
        return ((members / sizes.clamp_min(1) - 1 / rows) * (sizes / rows).sqrt(),)

    def forward(self, out: Outputs, contrasts: Tensor) -> Tensor:
        kernel = (squared_distances(standardised(out.z[self.slots])) / -out.z.shape[-1]).exp()
        return (contrasts @ kernel * contrasts).sum((1, 2))


class AttributeAdversary(Pairwise):
    """DTS (Li et al., 2022): the other attribute cannot be predicted from z_k."""

    label = "attribute adversary"
    role = "adversary"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        member = units[0].member
        self.net = self.stacked(lambda u: perceptron(member.width, member.recipe.critic_width, member.values(u.part)))

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        return (self.other_values(block),)

    def forward(self, out: Outputs, wanted: Tensor) -> Tensor:
        return -(self.net(out.z[self.slots]).mT.log_softmax(1) * wanted).sum(1).mean(1)


class RepresentationAdversary(Pairwise):
    """IDE-VC (Yuan et al., 2021): the other attribute's representation cannot be predicted from z_k."""

    label = "representation adversary"
    role = "adversary"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        member = units[0].member
        self.net = self.stacked(lambda _: perceptron(member.width, member.recipe.critic_width, member.width))

    def forward(self, out: Outputs) -> Tensor:
        z = standardised(out.z)
        return (self.net(z[self.slots]) - z[self.other_slots].detach()).square().mean((1, 2))


class FactorisedSupport(Pairwise):
    """HFS (Roth et al., 2023): every (z_k, z_j) made from two different rows lies near some real row's pair."""

    label = "Hausdorff distance"
    role = "penalty"

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        return [unit for unit in super().units_of(member) if unit.attribute < unit.part]

    def forward(self, out: Outputs) -> Tensor:
        own, other = (squared_distances(standardised(out.z[slots])) for slots in (self.slots, self.other_slots))
        return ((own + other.roll(1, 1)).amin(2).amax(1) / out.z.shape[-1] + 1e-6).sqrt()
