"""A constraint written for one model, in plain PyTorch."""

from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from sdhc.methods.objective import Block, Member, Objective, Outputs, Role, Unit


class Constraint(nn.Module):
    """Subclass this, and give the class to `Term`. One is made for each model and scored attribute.

    `forward(z, other, nuisance, mode)` returns a scalar. It gets the attribute's representation (rows, width), the
    other attributes' side by side, the first other attribute's labels, and the modes.
    """

    adversarial: ClassVar[bool] = False
    """If so, its own parameters minimise the loss while the encoders maximise it."""

    def __init__(self, width: int) -> None:
        super().__init__()


class CustomPenalty(Objective):
    label = "constraint"
    role: ClassVar[Role] = "penalty"
    pairs = True

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__(units)
        self.constraints = nn.ModuleList(self.built(lambda unit: unit.part[0](unit.member.width, **unit.part[1])))

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        constraint = options.pop("constraint")
        return [Unit(member, k, (constraint, options)) for k in member.scored]

    @classmethod
    def kind(cls, unit: Unit) -> Hashable:
        return unit.part[0]

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        return block.values[self.models, (self.attributes == 0).long()].transpose(0, 1), self.own(block.modes)

    def forward(self, out: Outputs, nuisances: Tensor, modes: Tensor) -> Tensor:
        losses = []
        for (member, k, _), constraint, nuisance, mode in zip(
            self.units, self.constraints, nuisances, modes, strict=True
        ):
            other = torch.cat([out.z[member.slots[j]] for j in member.others(k)], 1)
            losses.append(constraint(out.z[member.slots[k]], other, nuisance, mode))
        return torch.stack(losses)


class CustomAdversary(CustomPenalty):
    role = "adversary"
