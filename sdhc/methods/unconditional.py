"""The baselines of Appendix I that relate one attribute's representation to another attribute, with no groups."""

from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from sdhc.methods.objective import BlockLabels, Objective, Outputs, StackMember, Unit, one_hot, perceptron


def squared_distances(z: Tensor) -> Tensor:
    """Between every two rows: from (units, rows, width) to (units, rows, rows)."""
    squared_norms = z.square().sum(-1, keepdim=True)
    return torch.baddbmm(squared_norms + squared_norms.mT, z, z.mT, alpha=-2).clamp_min(0)


def standardised(z: Tensor) -> Tensor:
    """Centred and of unit mean square, so that an encoder cannot escape a loss by changing its scale."""
    centred = z - z.mean(1, keepdim=True)
    return centred * (centred.square().mean((1, 2), keepdim=True) + 1e-6).rsqrt()


class Pairwise(Objective):
    """A loss for each ordered pair of attributes. A unit's `spec` is the number of the other attribute."""

    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.other_attributes = self.per_unit(lambda unit: unit.spec)
        self.other_slots = self.per_unit(lambda unit: unit.member.slots[unit.spec])
        self.other_value_count = units[0].member.value_count(units[0].spec)

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        attributes = range(len(member.attributes))
        return [Unit(member, first, other) for first in attributes for other in member.other_attributes(first)]

    @classmethod
    def group_key(cls, unit: Unit) -> Hashable:
        return unit.member.value_count(unit.spec)

    def other_values(self, labels: BlockLabels) -> Tensor:
        """The other attribute's labels, one-hot, shape (steps, units, values, rows)."""
        return one_hot(self.select_labels(labels.values, self.other_attributes), self.other_value_count)


class MeanDiscrepancy(Pairwise):
    """MMD (Lin et al., 2020): z_k has one distribution under every value of the other attribute."""

    label = "mean discrepancy"
    role = "penalty"

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        """For each value, the row weights that give its mean less the batch's, times the root of its share."""
        has_value = self.other_values(labels)
        value_sizes = has_value.sum(-1, keepdim=True)
        batch_size = has_value.shape[-1]
        contrasts = has_value / value_sizes.clamp_min(1) - 1 / batch_size
        return (contrasts * (value_sizes / batch_size).sqrt(),)

    def forward(self, outputs: Outputs, contrasts: Tensor) -> Tensor:
        z = standardised(outputs.z[self.slots])
        width = z.shape[-1]
        gaussian_kernel = (squared_distances(z) / -width).exp()
        return (contrasts @ gaussian_kernel * contrasts).sum((1, 2))


class AttributeAdversary(Pairwise):
    """DTS (Li et al., 2022): the other attribute cannot be predicted from z_k."""

    label = "attribute adversary"
    role = "adversary"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        member = units[0].member
        hidden = member.recipe.critic_width
        self.classifier = self.build_stacked(lambda _: perceptron(member.width, hidden, self.other_value_count))

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        return (self.other_values(labels),)

    def forward(self, outputs: Outputs, other_values: Tensor) -> Tensor:
        log_p = self.classifier(outputs.z[self.slots]).mT.log_softmax(1)
        return -(log_p * other_values).sum(1).mean(1)


class RepresentationAdversary(Pairwise):
    """IDE-VC (Yuan et al., 2021): the other attribute's representation cannot be predicted from z_k."""

    label = "representation adversary"
    role = "adversary"

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        member = units[0].member
        hidden = member.recipe.critic_width
        self.regressor = self.build_stacked(lambda _: perceptron(member.width, hidden, member.width))

    def forward(self, outputs: Outputs) -> Tensor:
        z = standardised(outputs.z)
        errors = self.regressor(z[self.slots]) - z[self.other_slots].detach()
        return errors.square().mean((1, 2))


class FactorisedSupport(Pairwise):
    """HFS (Roth et al., 2023): every (z_k, z_j) made from two different rows lies near some real row's pair."""

    label = "Hausdorff distance"
    role = "penalty"

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        """The loss is symmetric, so each pair of attributes counts once."""
        return [unit for unit in super().units_of(member) if unit.attribute < unit.spec]

    def forward(self, outputs: Outputs) -> Tensor:
        own_distances = squared_distances(standardised(outputs.z[self.slots]))
        other_distances = squared_distances(standardised(outputs.z[self.other_slots]))
        # From each row's z_k joined with the previous row's z_j, to every real pair.
        distances = own_distances + other_distances.roll(1, 1)
        squared_hausdorff = distances.amin(2).amax(1)
        width = outputs.z.shape[-1]
        return (squared_hausdorff / width + 1e-6).sqrt()
