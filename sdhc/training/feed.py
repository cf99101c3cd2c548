"""A stack's batches, drawn a block of steps at a time from each run's own random streams."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from sdhc.data.dataset import Rows, floats_at_once
from sdhc.methods.objective import BlockLabels
from sdhc.methods.sampling import Alter
from sdhc.randomness import stream
from sdhc.training.job import Job
from sdhc.training.stack import Batch, Stack

MAX_BLOCK_STEPS = 60


@dataclass(frozen=True)
class RowBlock:
    """One run's batches for several steps."""

    cpu_index: Tensor
    """The row numbers, shape (steps, rows)."""
    index: Tensor
    """The same, on the training device."""
    x: Tensor
    """Shape (steps, rows, ...)."""
    values: Tensor
    """The attribute labels, shape (attributes, steps, rows)."""


class Loader:
    """Draws a job's batches and reads their inputs."""

    def __init__(self, job: Job, rows: Rows) -> None:
        self.rows = rows.then(job.model.prepare)
        self.batch_size = job.recipe.batch
        self.views = job.stage.views
        self.order_generator = stream(job.seed, "batches")
        self.noise_generator = stream(job.seed, "reads")
        self.shuffled_rows = torch.empty(0, dtype=torch.long)
        self.cumulative_weights: Tensor | None = None
        if job.stage.weigh is not None:
            self.cumulative_weights = job.stage.weigh(job.rows.labels, job.modes).cumsum(0)

    def next_block(self, steps: int) -> RowBlock:
        rows_per_view = math.ceil(self.batch_size / self.views)
        drawn = self._draw(steps * rows_per_view).view(steps, rows_per_view)
        cpu_index = drawn.repeat(1, self.views)[:, : self.batch_size]
        index = cpu_index.to(self.rows.labels.device, non_blocking=True)
        x = self.rows.read(index.flatten(), self.noise_generator).unflatten(0, index.shape)
        return RowBlock(cpu_index, index, x, _labels_at(self.rows.labels, index))

    def _draw(self, count: int) -> Tensor:
        """Row numbers: by weight and with replacement, or else the next rows of shuffled epochs."""
        if self.cumulative_weights is not None:
            uniform = torch.rand(count, generator=self.order_generator, dtype=torch.double)
            return torch.searchsorted(self.cumulative_weights, uniform * self.cumulative_weights[-1])
        missing = count - len(self.shuffled_rows)
        if missing > 0:
            epoch_count = math.ceil(missing / len(self.rows))
            epochs = [torch.randperm(len(self.rows), generator=self.order_generator) for _ in range(epoch_count)]
            self.shuffled_rows = torch.cat([self.shuffled_rows, *epochs])
        drawn = self.shuffled_rows[:count]
        self.shuffled_rows = self.shuffled_rows[count:]
        return drawn


def feed(jobs: Sequence[Job], stack: Stack, device: torch.device) -> Iterator[Batch]:
    """An endless series of batches, one for each step of the stack."""
    loaders = _make_loaders(jobs, device)
    alters = [_make_alter(job, loader) for job, loader in zip(jobs, loaders, strict=True)]
    steps = _block_steps(jobs[0], device)
    while True:
        loaded = {loader: loader.next_block(steps) for loader in dict.fromkeys(loaders)}
        blocks = [loaded[loader] for loader in loaders]
        inputs = []
        for job, block, alter in zip(jobs, blocks, alters, strict=True):
            for attribute in range(len(job.model.encoders)):
                inputs.append(block.x if alter is None else alter(block.x, block.index, attribute))
        values = torch.stack([block.values for block in blocks])
        modes = torch.stack([_labels_at(job.modes, block.cpu_index) for job, block in zip(jobs, blocks, strict=True)])
        plans = stack.plan(BlockLabels(values, modes.to(device, non_blocking=True)))
        plans_by_step = [[tensor.unbind() for tensor in plan] for plan in plans]
        for step, x in enumerate(_stack_inputs(inputs)):
            yield Batch(x, [[tensors[step] for tensors in plan] for plan in plans_by_step])


def _make_loaders(jobs: Sequence[Job], device: torch.device) -> list[Loader]:
    """Each job's loader. Jobs that would draw the same batches share one, and rows go to the device once."""
    rows_on_device: dict[int, Rows] = {}
    shared: dict[Hashable, Loader] = {}
    loaders = []
    for job in jobs:
        rows_id = id(job.rows)
        if rows_id not in rows_on_device:
            rows_on_device[rows_id] = job.rows.to(device)
        # Weighted draws depend on the job's own modes, so they are never shared.
        key = (rows_id, job.seed, job.stage.views) if job.stage.weigh is None else job
        if key not in shared:
            shared[key] = Loader(job, rows_on_device[rows_id])
        loaders.append(shared[key])
    return loaders


def _make_alter(job: Job, loader: Loader) -> Alter | None:
    if job.stage.alter is None:
        return None
    return job.stage.alter(loader.rows, job.modes, job.seed)


def _block_steps(job: Job, device: torch.device) -> int:
    """How many steps to load at once. It must not depend on the rest of the stack, or a run's draws would."""
    floats_per_step = job.recipe.batch * job.model.centre.numel()
    steps = floats_at_once(device) // floats_per_step
    return min(max(steps, 1), MAX_BLOCK_STEPS)


def _stack_inputs(inputs: list[Tensor]) -> Tensor:
    """Each encoder's inputs as (steps, encoders, rows, ...), without a copy if all encoders read the same."""
    first = inputs[0]
    if all(x is first for x in inputs):
        return first.unsqueeze(1).expand(-1, len(inputs), *first.shape[1:])
    return torch.stack(inputs, 1)


def _labels_at(labels: Tensor, index: Tensor) -> Tensor:
    """Labels of shape (rows, attributes) at row numbers of shape (steps, rows), as (attributes, steps, rows)."""
    return labels.index_select(0, index.flatten()).T.unflatten(1, index.shape)
