"""What a loss must be for the training loop to run it.

Several models train at once, as a stack. An `Objective` computes one loss for all of them, in two parts: `plan` does
the work that needs only labels, for a block of steps, and `forward` takes one step's representations to the losses.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn

from sdhc.config import Recipe
from sdhc.data.dataset import Attribute
from sdhc.networks.critic import LEAKY_SLOPE
from sdhc.networks.stacked import stack
from sdhc.randomness import seeded

Role = Literal["supervised", "penalty", "adversary"]
"""Encoders minimise a supervised loss or a penalty. An adversary minimises its own loss, and they maximise it."""


@dataclass(frozen=True)
class StackMember:
    """One model, as the losses of its stack see it."""

    index: int
    """Its position among the stack's models."""
    slots: tuple[int, ...]
    """For each attribute, the position of its encoder among all the stack's encoders."""
    attributes: tuple[Attribute, ...]
    mode_counts: tuple[tuple[int, ...], ...]
    """For each attribute, the number of modes under each value. Modes are numbered on from value to value."""
    recipe: Recipe
    seed: int
    input_shape: torch.Size
    width: int
    """Of a representation."""
    device: torch.device

    @property
    def scored_attributes(self) -> list[int]:
        return [number for number, attribute in enumerate(self.attributes) if attribute.scored]

    def other_attributes(self, attribute: int) -> list[int]:
        return [other for other in range(len(self.attributes)) if other != attribute]

    def value_count(self, attribute: int) -> int:
        return len(self.attributes[attribute].values)


class Unit(NamedTuple):
    """One copy of a loss: a model has one for each attribute, pair of attributes or critic that the loss concerns."""

    member: StackMember
    attribute: int
    spec: Any = None
    """Whatever else its objective needs to know of it, such as which modes a critic judges."""

    @property
    def mode_count(self) -> int:
        """How many modes its attribute has, under all values together."""
        return sum(self.member.mode_counts[self.attribute])

    @property
    def nuisance(self) -> int:
        """The first attribute other than its own."""
        return self.member.other_attributes(self.attribute)[0]


class BlockLabels(NamedTuple):
    """The labels of several steps' batches, each of shape (models, attributes, steps, rows)."""

    values: Tensor
    modes: Tensor


@dataclass
class Outputs:
    """One step's forward pass. The first axis holds every encoder of every model."""

    x: Tensor
    z: Tensor
    """Shape (encoders, rows, width)."""
    heads: nn.Module

    @cached_property
    def log_p(self) -> Tensor:
        """The log-probabilities of each encoder's own attribute, shape (encoders, values, rows)."""
        return self.heads(self.z)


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
        self.parameter_counts = [0] * len(units)
        """How many parameters each unit has, not counting padding."""
        self.models = self.per_unit(lambda unit: unit.member.index)
        self.attributes = self.per_unit(lambda unit: unit.attribute)
        self.slots = self.per_unit(lambda unit: unit.member.slots[unit.attribute])

    @classmethod
    def units_of(cls, member: StackMember, **options: Any) -> list[Unit]:
        """The copies of this loss that one model needs, given its `Term`'s options."""
        return [Unit(member, attribute) for attribute in member.scored_attributes]

    @classmethod
    def group_key(cls, unit: Unit) -> Hashable:
        """Units with equal keys are computed together, by one instance."""
        return None

    @classmethod
    def uses_strength(cls) -> bool:
        """Whether the recipe's `strength` affects it."""
        return cls.role != "supervised"

    def plan(self, labels: BlockLabels) -> tuple[Tensor, ...]:
        """Do the work that needs only labels, for many steps at once. Each result's first axis is the step."""
        return ()

    forward: Callable[..., Tensor]
    """From `Outputs` and one step of each tensor of the plan, to each unit's loss."""

    def features(self, unit: int, z: Tensor) -> Tensor:
        """What to cluster after pre-training with this loss."""
        return z

    def per_unit(self, value_of: Callable[[Unit], Any]) -> Tensor:
        """A tensor with one entry for each unit."""
        return torch.tensor([value_of(unit) for unit in self.units], device=self.device)

    def select_labels(self, labels: Tensor, attributes: Tensor | None = None) -> Tensor:
        """One attribute for each unit, by default its own, from a block's values or modes: (steps, units, rows)."""
        if attributes is None:
            attributes = self.attributes
        return labels[self.models, attributes].transpose(0, 1)

    def build_modules(self, build: Callable[[Unit], nn.Module], purpose: str = "") -> list[Any]:
        """An ordinary module for each unit. Its initial weights do not depend on the stack's other models."""
        modules = []
        units_of_model = Counter[int]()
        for position, unit in enumerate(self.units):
            units_of_model[unit.member.index] += 1
            with seeded(unit.member.seed, f"{self.label} {purpose} {units_of_model[unit.member.index]}"):
                module = build(unit).to(self.device)
            modules.append(module)
            self.parameter_counts[position] += sum(parameter.numel() for parameter in module.parameters())
        return modules

    def build_stacked(self, build: Callable[[Unit], nn.Module], purpose: str = "") -> nn.Module:
        """The modules of `build_modules`, run as one."""
        return stack(self.build_modules(build, purpose))


def one_hot(labels: Tensor, classes: int) -> Tensor:
    """From (..., rows) to floats of shape (..., classes, rows)."""
    return (labels.unsqueeze(-2) == torch.arange(classes, device=labels.device)[:, None]).float()


def perceptron(inputs: int, hidden: int, outputs: int, first_bias: bool = True) -> nn.Sequential:
    """The discriminator of Table 7, without its sigmoid."""
    return nn.Sequential(
        nn.Linear(inputs, hidden, bias=first_bias),
        nn.LeakyReLU(LEAKY_SLOPE, inplace=True),
        nn.Linear(hidden, outputs),
    )
