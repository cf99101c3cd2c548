"""A stack's batches, drawn a block of steps at a time from each run's own streams."""

from collections.abc import Hashable, Iterator, Sequence

import torch
from torch import Tensor

from sdhc.data.dataset import Rows, floats_at_once
from sdhc.methods.objective import Block
from sdhc.randomness import stream
from sdhc.training.job import Job
from sdhc.training.stack import Plans, Stack

MAX_BLOCK_STEPS = 60


class Reader:
    """Draws and reads rows. Jobs with the same rows, seed and sampler would draw alike, so they share one."""

    def __init__(self, job: Job, rows: Rows) -> None:
        self.rows = rows.then(job.model.prepare)
        self.batch = job.recipe.batch
        self.views = job.stage.views
        self.order = stream(job.seed, "batches")
        self.noise = stream(job.seed, "reads")
        self.queue = torch.empty(0, dtype=torch.long)
        self.chances = job.stage.weigh(job.rows.labels, job.modes).cumsum(0) if job.stage.weigh else None

    @staticmethod
    def identity(job: Job) -> Hashable:
        return id(job.rows), job.seed, job.stage.views, job.stage.weigh and job

    def advance(self, steps: int) -> None:
        each = -(-self.batch // self.views)
        self.drawn = self._draw(steps * each).view(steps, each).repeat(1, self.views)[:, : self.batch]
        self.index = self.drawn.to(self.rows.labels.device, non_blocking=True)
        self.x = self.rows.read(self.index.flatten(), self.noise).unflatten(0, self.index.shape)
        self.values = _lookup(self.rows.labels, self.index)

    def _draw(self, count: int) -> Tensor:
        if self.chances is not None:
            draws = torch.rand(count, generator=self.order, dtype=torch.double) * self.chances[-1]
            return torch.searchsorted(self.chances, draws)
        epochs = -((len(self.queue) - count) // len(self.rows))
        if epochs > 0:
            fresh = [torch.randperm(len(self.rows), generator=self.order) for _ in range(epochs)]
            self.queue = torch.cat([self.queue, *fresh])
        drawn = self.queue[:count]
        self.queue = self.queue[count:]
        return drawn


def feed(jobs: Sequence[Job], stack: Stack, device: torch.device) -> Iterator[tuple[Tensor, Plans]]:
    """Each step's inputs, shape (encoders, rows, ...), and its plan for each loss."""
    resident = {key: rows.to(device) for key, rows in {id(job.rows): job.rows for job in jobs}.items()}
    unique = {Reader.identity(job): job for job in jobs}
    shared = {key: Reader(job, resident[id(job.rows)]) for key, job in unique.items()}
    readers = [shared[Reader.identity(job)] for job in jobs]
    alters = [
        job.stage.alter and job.stage.alter(own.rows, job.modes, job.seed)
        for job, own in zip(jobs, readers, strict=True)
    ]
    # The size of a block must not depend on the stack, or a run's draws would.
    size = min(max(floats_at_once(device) // (stack.recipe.batch * jobs[0].model.centre.numel()), 1), MAX_BLOCK_STEPS)
    while True:
        for reader in shared.values():
            reader.advance(size)
        inputs = [
            alter(reader.x, reader.index, k) if alter else reader.x
            for job, reader, alter in zip(jobs, readers, alters, strict=True)
            for k in range(len(job.model.encoders))
        ]
        modes = torch.stack([_lookup(job.modes, reader.drawn) for job, reader in zip(jobs, readers, strict=True)])
        block = Block(torch.stack([reader.values for reader in readers]), modes.to(device, non_blocking=True))
        plans = [[part.unbind() for part in plan] for plan in stack.plan(block)]
        for at, x in enumerate(_stacked(inputs)):
            yield x, [[part[at] for part in plan] for plan in plans]


def _stacked(inputs: list[Tensor]) -> Tensor:
    first = inputs[0]
    if all(one is first for one in inputs):
        return first.unsqueeze(1).expand(-1, len(inputs), *first.shape[1:])
    return torch.stack(inputs, 1)


def _lookup(table: Tensor, index: Tensor) -> Tensor:
    """A table of shape (rows, attributes) at (steps, rows), as (attributes, steps, rows)."""
    return table.index_select(0, index.flatten()).T.unflatten(1, index.shape)
