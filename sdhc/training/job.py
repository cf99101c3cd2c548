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
from sdhc.randomness import stream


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
    def kind(self) -> Hashable:
        """Jobs of one kind can share a stack: they differ only in data, losses and the losses' weights."""
        shared = tuple(value for name, value in self.recipe if name not in ("strength", "mode_weight"))
        values = tuple(len(attribute.values) for attribute in self.attributes)
        phases = self.stage.refit, self.recipe.alternate and self.stage.constrained
        return shared, self.steps, self.model.centre.shape, values, phases

    @property
    def diverged(self) -> bool:
        return not all(parameter.isfinite().all() for parameter in self.model.parameters())


class Feed:
    """A job's batches, drawn from its own streams a block of steps at a time."""

    def __init__(self, job: Job, rows: Rows) -> None:
        self.job, self.rows = job, rows
        self.order, self.noise = stream(job.seed, "batches"), stream(job.seed, "reads")
        self.queue = torch.empty(0, dtype=torch.long)
        self.chances = job.stage.weigh(job.rows.labels, job.modes).cumsum(0) if job.stage.weigh else None
        self.alter = job.stage.alter(rows, job.modes, job.seed) if job.stage.alter else None

    def next(self, steps: int) -> tuple[list[Tensor], Tensor, Tensor]:
        """Each encoder's inputs (steps, rows, ...), and the values and modes (attributes, steps, rows)."""
        job, batch, views = self.job, self.job.recipe.batch, self.job.stage.views
        drawn = self._draw(steps * -(-batch // views)).view(steps, -1).repeat(1, views)[:, :batch]
        index = drawn.to(self.rows.labels.device)
        x = self.rows.read(index.flatten(), self.noise).unflatten(0, index.shape)
        encoders = range(len(job.model.encoders))
        if self.alter is None:
            inputs = [job.model.standardise(x)] * len(encoders)
        else:
            inputs = [job.model.standardise(self.alter(x, index, k)) for k in encoders]
        return inputs, _lookup(self.rows.labels, index), _lookup(job.modes, drawn).to(index.device)

    def _draw(self, count: int) -> Tensor:
        if self.chances is not None:
            draws = torch.rand(count, generator=self.order, dtype=torch.double) * self.chances[-1]
            return torch.searchsorted(self.chances, draws)
        epochs = -((len(self.queue) - count) // len(self.rows))
        if epochs > 0:
            fresh = [torch.randperm(len(self.rows), generator=self.order) for _ in range(epochs)]
            self.queue = torch.cat([self.queue, *fresh])
        drawn, self.queue = self.queue[:count], self.queue[count:]
        return drawn


def _lookup(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten()).T.unflatten(1, index.shape)
