"""A constraint written for one model, in plain PyTorch."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from sdhc.methods.objective import BlockLabels, Objective, Outputs, Role, StackMember, Unit


class Constraint(nn.Module):
    """Subclass this, and give the class to `Term`. One is made for each model and scored attribute.

    `forward(z, other, nuisance, mode)` returns a scalar. It gets the attribute's representation (rows, width), the
    other attributes' side by side, the first other attribute's labels, and the modes.
    """

    adversarial: ClassVar[bool] = False
    """If so, its own parameters minimise the loss while the encoders maximise it."""

    def __init__(self, width: int) -> None:
        super().__init__()


class ConstraintSpec(NamedTuple):
    constraint: type[Constraint]
    options: dict[str, Any]


class CustomPenalty(Objective):
    """Runs a `Constraint` as an `Objective`, one unit after another."""

    label = "constraint"
    role: ClassVar[Role] = "penalty"
    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.nuisances = self.per_unit(lambda unit: unit.nuisance)
        constraints = self.build_modules(lambda unit: unit.spec.constraint(unit.member.width, **unit.spec.options))
        self.constraints = nn.ModuleList(constraints)

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        constraint = options.pop("constraint")
        return [Unit(member, attribute, ConstraintSpec(constraint, options)) for attribute in member.scored_attributes]

    @classmethod
    def group_key(cls, unit: Unit) -> Hashable:
        return unit.spec.constraint

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        return self.select_labels(labels.values, self.nuisances), self.select_labels(labels.modes)

    def forward(self, outputs: Outputs, nuisances: Tensor, modes: Tensor) -> Tensor:
        losses = []
        for unit, constraint, nuisance, mode in zip(self.units, self.constraints, nuisances, modes, strict=True):
            slots = unit.member.slots
            others = [outputs.z[slots[other]] for other in unit.member.other_attributes(unit.attribute)]
            z = outputs.z[slots[unit.attribute]]
            losses.append(constraint(z, torch.cat(others, 1), nuisance, mode))
        return torch.stack(losses)


class CustomAdversary(CustomPenalty):
    """The same, for a `Constraint` that is adversarial."""

    role = "adversary"
