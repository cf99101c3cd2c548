"""One model to be trained for one stage, with its rows and its progress."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from sdhc.config import Recipe
from sdhc.data.dataset import Attribute, Rows
from sdhc.methods.method import Stage
from sdhc.methods.objective import Objective
from sdhc.networks.model import Model


class TrainedObjective(NamedTuple):
    """A loss that trained a job, and which of that loss's units was the job's."""

    objective: Objective
    unit: int


@dataclass(eq=False)
class Job:
    """All that the loop knows of a run. It holds no test rows, and only the modes that its method was given."""

    model: Model
    stage: Stage
    recipe: Recipe
    rows: Rows
    attributes: tuple[Attribute, ...]
    modes: Tensor
    """Shape (rows, attributes). A callback may change them in place."""
    mode_counts: tuple[tuple[int, ...], ...]
    """For each attribute, the number of modes under each of its values."""
    seed: int
    steps: int
    callbacks: list[Callable[["Job"], None]] = field(default_factory=list)
    """Called at each report."""
    step: int = 0
    """How many of its steps are done."""
    losses: dict[str, list[float]] = field(default_factory=dict)
    """Each loss, averaged between reports."""
    objectives: list[TrainedObjective] = field(default_factory=list)
    """Filled in when its training ends."""
    seconds: float = 0.0
    """Its share of its stack's time."""

    @property
    def built_in(self) -> bool:
        """Whether its losses are our own, whose parameters are stacked and whose steps never wait for the device."""
        losses = (term.options.get("constraint", term.objective) for term in self.stage.terms)
        return all(loss.__module__.startswith("sdhc.") for loss in losses)

    @property
    def stack_key(self) -> Hashable:
        """Jobs with equal keys can share a stack. They may differ in data, losses, the losses' weights and rates."""
        may_differ = {"strength", "mode_weight"}
        if self.built_in:
            may_differ |= {"rate", "critic_rate", "constraint_rate"}
        settings = tuple(value for name, value in self.recipe if name not in may_differ)
        input_shape = self.model.centre.shape
        value_counts = tuple(len(attribute.values) for attribute in self.attributes)
        alternates = self.recipe.alternate and self.stage.constrained
        return settings, self.steps, input_shape, value_counts, self.stage.refit, alternates

    @property
    def diverged(self) -> bool:
        """Whether any of its weights is infinite or NaN."""
        weights = torch.cat([parameter.detach().flatten() for parameter in self.model.parameters()])
        return not weights.isfinite().all()
