"""The one training loop: group jobs into stacks, and step each stack to its end."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import nullcontext

import torch

from sdhc.methods.custom import CustomPenalty
from sdhc.networks.stacked import stackable
from sdhc.randomness import seeded
from sdhc.training import devices
from sdhc.training.feed import feed
from sdhc.training.graphs import GraphedStep, can_capture
from sdhc.training.job import Job, TrainedObjective
from sdhc.training.stack import Stack

REPORTS = 20
"""How many times a stack pauses to record its losses, run its jobs' callbacks and report progress."""


def train(jobs: Sequence[Job], device: torch.device, report: Callable[[], None] = lambda: None) -> None:
    """Train each job's model in place, in as few stacks as the device allows.

    Args:
        jobs: Any mixture of methods, seeds and data.
        device: Where to train.
        report: Called as steps pass, after the jobs' own callbacks. An exception from it stops the training.
    """
    devices.keep_freed_memory()
    for job in jobs:
        if job.stage.solve is not None:
            started = time.perf_counter()
            job.stage.solve(job.model, job.rows, job.seed)
            job.seconds = time.perf_counter() - started
            job.step = job.steps
            report()
    by_gradient = [job for job in jobs if job.stage.solve is None]
    for group in _group_into_stacks(by_gradient, devices.capacity(device)):
        _train_or_split(group, device, report)


def _estimate_floats(jobs: Sequence[Job]) -> int:
    """Roughly how many weights and activations one step of these jobs touches."""
    total = 0
    for job in jobs:
        model = job.model
        weights = sum(parameter.numel() for parameter in model.parameters())
        activations_per_row = len(model.encoders) * (model.prepared_shape.numel() + 8 * model.spec.width)
        if job.stage.constrained:
            activations_per_row += 8 * job.recipe.critic_width
        # Each weight has a gradient and Adam's two moments beside it.
        total += 4 * weights + job.recipe.batch * activations_per_row
    return total


def _must_train_alone(job: Job) -> bool:
    """Whether it runs an encoder or a constraint that cannot be stacked, and that may draw random numbers."""
    has_custom_loss = any(issubclass(term.objective, CustomPenalty) for term in job.stage.terms)
    return has_custom_loss or not stackable(job.model.encoders[0])


def _group_into_stacks(jobs: Sequence[Job], capacity: int) -> Iterator[list[Job]]:
    """Group the jobs that can share a stack, and divide each group evenly until its parts fit the capacity."""
    groups: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        key = job if _must_train_alone(job) else job.stack_key
        groups[key].append(job)
    for group in groups.values():
        stack_count = min(math.ceil(_estimate_floats(group) / capacity), len(group))
        for number in range(stack_count):
            start = number * len(group) // stack_count
            stop = (number + 1) * len(group) // stack_count
            yield group[start:stop]


def _train_or_split(jobs: list[Job], device: torch.device, report: Callable[[], None]) -> None:
    """Train the jobs as one stack. If the GPU runs out of memory at the start, train each half in turn."""
    initial_weights = {job: job.model.weights() for job in jobs} if device.type == "cuda" else {}
    first = jobs[0]
    dropout_seed = seeded(first.seed, "dropout", device) if _must_train_alone(first) else nullcontext()
    try:
        with devices.training_settings(device, _estimate_floats(jobs)), torch.enable_grad(), dropout_seed:
            _train_stack(jobs, device, report)
        return
    except torch.OutOfMemoryError:
        if len(jobs) == 1 or first.step > 0:
            raise
    # Outside the handler, whose traceback would keep the failed stack's memory alive.
    for job, weights in initial_weights.items():
        job.model.load_state_dict(weights)
    middle = len(jobs) // 2
    _train_or_split(jobs[:middle], device, report)
    _train_or_split(jobs[middle:], device, report)


def _train_stack(jobs: list[Job], device: torch.device, report: Callable[[], None]) -> None:
    stack = Stack(jobs, device)
    total_steps = jobs[0].steps
    take_step = GraphedStep(stack.step) if can_capture(jobs, device) else stack.step
    batches = feed(jobs, stack, device)
    for steps in _steps_between_reports(total_steps):
        started = time.perf_counter()
        # A callback may have put the encoders in evaluation mode.
        stack.encoders.train(not stack.refit)
        for step in steps:
            if not stack.recipe.alternate:
                stack.follow_quick_schedule(step / total_steps)
            take_step(next(batches))
        _record_losses(jobs, stack, len(steps))
        seconds = time.perf_counter() - started
        for job in jobs:
            job.step = steps.stop
            job.seconds += seconds / len(jobs)
            for callback in job.callbacks:
                callback(job)
        report()
    for objective in stack.objectives:
        for number, unit in enumerate(objective.units):
            jobs[unit.member.index].objectives.append(TrainedObjective(objective, number))


def _steps_between_reports(total_steps: int) -> list[range]:
    """The step numbers, in at most `REPORTS` ranges of nearly equal length."""
    stops = sorted({math.ceil(total_steps * report / REPORTS) for report in range(1, REPORTS + 1)})
    starts = [0, *stops[:-1]]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True)]


def _record_losses(jobs: list[Job], stack: Stack, steps: int) -> None:
    """Give each job its mean losses since the last report, and start the stack's totals again."""
    means: list[dict[str, float]] = [defaultdict(float) for _ in jobs]
    for objective, totals in zip(stack.objectives, stack.loss_totals, strict=True):
        for unit, total in zip(objective.units, totals.tolist(), strict=True):
            means[unit.member.index][objective.label] += total / steps
        totals.zero_()
    for job, job_means in zip(jobs, means, strict=True):
        for label, mean in job_means.items():
            job.losses.setdefault(label, []).append(mean)
