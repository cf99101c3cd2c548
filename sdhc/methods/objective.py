"""What a loss must be for the training loop to run it."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn

from sdhc.config import Recipe
from sdhc.data.dataset import Attribute
from sdhc.networks.critic import SLOPE
from sdhc.networks.stacked import stack
from sdhc.randomness import seeded

Role = Literal["supervised", "penalty", "adversary"]
"""Encoders minimise a supervised loss or a penalty. An adversary minimises its own loss, and they maximise it."""


@dataclass(frozen=True)
class Member:
    """One model, as the losses of its stack see it."""

    index: int
    slots: tuple[int, ...]
    """Where each of its attributes' encoders lies along the stack's first axis."""
    attributes: tuple[Attribute, ...]
    counts: tuple[tuple[int, ...], ...]
    """For each attribute, the number of modes under each value. Modes are numbered on from value to value."""
    recipe: Recipe
    seed: int
    shape: torch.Size
    width: int
    device: torch.device

    @property
    def scored(self) -> list[int]:
        return [k for k, attribute in enumerate(self.attributes) if attribute.scored]

    def others(self, attribute: int) -> list[int]:
        return [k for k in range(len(self.attributes)) if k != attribute]

    def values(self, attribute: int) -> int:
        return len(self.attributes[attribute].values)


class Unit(NamedTuple):
    """One copy of a loss: a model has one for each attribute, pair of attributes or critic that it concerns."""

    member: Member
    attribute: int
    part: Any = None


class Block(NamedTuple):
    """The labels of several steps' batches, each of shape (models, attributes, steps, rows)."""

    values: Tensor
    modes: Tensor


class Outputs(NamedTuple):
    """One step's forward pass. The first axis holds every encoder of every model."""

    x: Tensor
    z: Tensor
    """Shape (encoders, rows, width)."""
    log_p: Tensor
    """Of each encoder's own attribute, shape (encoders, values, rows)."""


class Objective(nn.Module):
    """A loss, computed at once for all the models of a stack that use it."""

    label: ClassVar[str]
    role: ClassVar[Role] = "supervised"
    pairs: ClassVar[bool] = False
    """Whether it needs the other attributes' representations (z_-k)."""

    def __init__(self, units: Sequence[Unit]) -> None:
        super().__init__()
        self.units = units
        self.device = units[0].member.device
        self.sizes = [0] * len(units)
        """Each unit's own parameters, not counting padding."""
        self.models = self.each(lambda unit: unit.member.index)
        self.attributes = self.each(lambda unit: unit.attribute)
        self.slots = self.each(lambda unit: unit.member.slots[unit.attribute])

    @classmethod
    def units_of(cls, member: Member, **options: Any) -> list[Unit]:
        return [Unit(member, k) for k in member.scored]

    @classmethod
    def kind(cls, unit: Unit) -> Hashable:
        """Units of one kind are computed together."""
        return None

    @classmethod
    def weighted(cls) -> bool:
        """Whether it reads the recipe's `strength`."""
        return cls.role != "supervised"

    def plan(self, block: Block) -> tuple[Tensor, ...]:
        """Do the work that needs only labels, for many steps at once. Each result's first axis is the step."""
        return ()

    forward: Callable[..., Tensor]
    """From `Outputs` and one step of the plan, to each unit's loss."""

    def features(self, unit: int, z: Tensor) -> Tensor:
        """What to cluster after pre-training with this loss."""
        return z

    def each(self, value: Callable[[Unit], Any]) -> Tensor:
        return torch.tensor([value(unit) for unit in self.units], device=self.device)

    def own(self, labels: Tensor) -> Tensor:
        """Each unit's own attribute from a block's values or modes, shape (steps, units, rows)."""
        return labels[self.models, self.attributes].transpose(0, 1)

    def built(self, build: Callable[[Unit], nn.Module], purpose: str = "") -> list[Any]:
        """An ordinary module for each unit, initialised from that unit's own stream."""
        modules = []
        earlier = Counter[int]()
        for at, unit in enumerate(self.units):
            earlier[unit.member.index] += 1
            with seeded(unit.member.seed, f"{self.label} {purpose} {earlier[unit.member.index]}"):
                modules.append(build(unit).to(self.device))
            self.sizes[at] += sum(parameter.numel() for parameter in modules[-1].parameters())
        return modules

    def stacked(self, build: Callable[[Unit], nn.Module], purpose: str = "") -> nn.Module:
        return stack(self.built(build, purpose))


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """From (..., rows) to floats of shape (..., classes, rows)."""
    return (labels.unsqueeze(-2) == torch.arange(classes, device=labels.device)[:, None]).float()


def perceptron(inputs: int, hidden: int, outputs: int, bias: bool = True) -> nn.Sequential:
    """The discriminator of Table 7."""
    return nn.Sequential(nn.Linear(inputs, hidden, bias), nn.LeakyReLU(SLOPE, inplace=True), nn.Linear(hidden, outputs))
