"""The one training loop."""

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
from sdhc.training.graphs import replayed
from sdhc.training.job import Job
from sdhc.training.stack import Stack

REPORTS = 20


def train(jobs: Sequence[Job], device: torch.device, report: Callable[[], None] = lambda: None) -> None:
    """Train each job's model in place, as few stacks as the device allows.

    Args:
        jobs: Any mixture of methods, seeds and data.
        device: Where to train.
        report: Called as steps pass, after the jobs' own callbacks. An exception from it stops the training.
    """
    for group in _stacks(jobs, devices.capacity(device)):
        _train_or_split(group, device, report)


def _floats(job: Job) -> int:
    """Roughly how many weights and activations a step of this job touches."""
    recipe = job.recipe
    model = job.model
    weights = sum(parameter.numel() for parameter in model.parameters())
    rows = len(model.encoders) * (model.prepared_shape.numel() + 8 * model.spec.width)
    return 4 * weights + recipe.batch * (rows + 8 * recipe.critic_width * job.stage.constrained)


def _ordinary(job: Job) -> bool:
    """Whether it runs code of a user's or a library's, which cannot be stacked and may draw random numbers."""
    return not stackable(job.model.encoders[0]) or any(issubclass(t.objective, CustomPenalty) for t in job.stage.terms)


def _stacks(jobs: Sequence[Job], capacity: int) -> Iterator[list[Job]]:
    kinds: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        kinds[job if _ordinary(job) else job.kind].append(job)
    for alike in kinds.values():
        count = min(-(-sum(map(_floats, alike)) // capacity), len(alike))
        yield from (alike[at * len(alike) // count : (at + 1) * len(alike) // count] for at in range(count))


def _train_or_split(jobs: list[Job], device: torch.device, report: Callable[[], None]) -> None:
    initial = [job.model.weights() for job in jobs] if device.type == "cuda" else []
    try:
        draws = seeded(jobs[0].seed, "dropout", device) if _ordinary(jobs[0]) else nullcontext()
        with devices.tuned(device, sum(map(_floats, jobs))), torch.enable_grad(), draws:
            return _train_stack(jobs, device, report)
    except torch.OutOfMemoryError:
        if len(jobs) == 1 or jobs[0].step > 0:
            raise
    for job, weights in zip(jobs, initial, strict=False):
        job.model.load_state_dict(weights)
    for half in (jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]):
        _train_or_split(half, device, report)


def _train_stack(jobs: list[Job], device: torch.device, report: Callable[[], None]) -> None:
    stack = Stack(jobs, device)
    steps = jobs[0].steps
    step = replayed(stack.step, jobs, device)
    batches = feed(jobs, stack, device)
    done = 0
    for until in sorted({-(-steps * at // REPORTS) for at in range(1, REPORTS + 1)}):
        started = time.perf_counter()
        stack.encoders.train(not stack.refit)
        for at in range(done, until):
            if not stack.recipe.alternate:
                stack.pace(at / steps)
            step(*next(batches))
        _record(jobs, stack, until - done)
        done = until
        seconds = time.perf_counter() - started
        for job in jobs:
            job.step = done
            job.seconds = job.seconds + seconds / len(jobs)
            for callback in job.callbacks:
                callback(job)
        report()
    for objective in stack.objectives:
        for at, unit in enumerate(objective.units):
            jobs[unit.member.index].objectives.append((objective, at))


def _record(jobs: list[Job], stack: Stack, steps: int) -> None:
    sums: dict[tuple[int, str], float] = defaultdict(float)
    for objective, totals in zip(stack.objectives, stack.totals, strict=True):
        for unit, total in zip(objective.units, totals.tolist(), strict=True):
            sums[unit.member.index, objective.label] += total / steps
        totals.zero_()
    for (index, label), loss in sums.items():
        jobs[index].losses.setdefault(label, []).append(loss)
