"""One model to be trained for one stage, and the batches that it reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from sdhc.config import Recipe
from sdhc.data.dataset import Attribute, Rows
from sdhc.methods.method import Stage
from sdhc.methods.objective import Objective
from sdhc.networks.model import Model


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
    counts: tuple[tuple[int, ...], ...]
    seed: int
    steps: int
    callbacks: list[Callable[["Job"], None]] = field(default_factory=list)
    """Called at each report."""
    step: int = 0
    losses: dict[str, list[float]] = field(default_factory=dict)
    """Each loss, averaged between reports."""
    objectives: list[tuple[Objective, int]] = field(default_factory=list)
    """The stacked losses that trained it, each with one of its units."""
    seconds: float = 0.0
    """Its share of its stack's time."""

    @property
    def built_in(self) -> bool:
        """Whether its losses are our own, whose parameters are stacked and whose steps never wait for the device."""
        losses = (term.options.get("constraint", term.objective) for term in self.stage.terms)
        return all(loss.__module__.startswith("sdhc.") for loss in losses)

    @property
    def kind(self) -> Hashable:
        """Jobs of one kind can share a stack: they differ only in data, losses, the losses' weights and the rates."""
        free = ("strength", "mode_weight", *(("rate", "critic_rate", "constraint_rate") if self.built_in else ()))
        shared = tuple(value for name, value in self.recipe if name not in free)
        values = tuple(len(attribute.values) for attribute in self.attributes)
        phases = self.stage.refit, self.recipe.alternate and self.stage.constrained
        return shared, self.steps, self.model.centre.shape, values, phases

    @property
    def diverged(self) -> bool:
        return not torch.cat([parameter.detach().flatten() for parameter in self.model.parameters()]).isfinite().all()
