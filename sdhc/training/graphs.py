"""Replaying a training step as a CUDA graph, which spares Python the launch of its hundreds of small kernels."""

import os
from collections.abc import Callable, Sequence
from functools import cache

import torch
from torch import Tensor

from sdhc.training.job import Job
from sdhc.training.stack import Plans

WARM_UP_STEPS = 3
Step = Callable[[Tensor, Plans], None]


def replayed(step: Step, jobs: Sequence[Job], device: torch.device) -> Step:
    """The step as a graph, unless it runs others' code, which may wait for the device or differ from step to step."""
    layers = (type(layer).__module__ for layer in jobs[0].model.encoders.modules())
    plain = all(job.built_in for job in jobs) and all(layer.startswith("torch.nn.") for layer in layers)
    return Graphed(step) if device.type == "cuda" and plain and os.environ.get("SDHC_CUDA_GRAPHS") != "0" else step


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for all graphs, as cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream()


class Graphed:
    """A step that runs eagerly a few times, on a side stream as capture requires, and is replayed from then on."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.calls = 0
        self.graph = torch.cuda.CUDAGraph()
        self.side = _side_stream()
        self.inputs: list[Tensor] = []

    def __call__(self, x: Tensor, plans: Plans) -> None:
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            self.side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.side):
                self.step(x, plans)
            torch.cuda.current_stream().wait_stream(self.side)
            return
        if self.inputs:
            for captured, new in zip(self.inputs, _tensors(x, plans), strict=True):
                captured.copy_(new)
        else:
            x = x.clone()
            plans = [[part.clone() for part in plan] for plan in plans]
            self.inputs = _tensors(x, plans)
            with torch.cuda.graph(self.graph, stream=self.side, capture_error_mode="thread_local"):
                self.step(x, plans)
        self.graph.replay()


def _tensors(x: Tensor, plans: Plans) -> list[Tensor]:
    return [x, *(part for plan in plans for part in plan)]
