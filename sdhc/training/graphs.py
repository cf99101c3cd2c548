"""Replaying a training step as a CUDA graph, which spares Python the launch of its hundreds of small kernels."""

import os
from collections.abc import Callable, Sequence
from functools import cache

import torch

from sdhc.training.job import Job
from sdhc.training.stack import Batch

WARM_UP_STEPS = 3
Step = Callable[[Batch], None]


def can_capture(jobs: Sequence[Job], device: torch.device) -> bool:
    """Whether these jobs' step may run as a graph. Others' code may wait for the device, or vary between steps."""
    if device.type != "cuda" or os.environ.get("SDHC_CUDA_GRAPHS") == "0":
        return False
    layers = jobs[0].model.encoders.modules()
    only_torch_layers = all(type(layer).__module__.startswith("torch.nn.") for layer in layers)
    return only_torch_layers and all(job.built_in for job in jobs)


@cache
def _side_stream() -> torch.cuda.Stream:
    """One for all graphs, as cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream()


class GraphedStep:
    """A step that runs eagerly a few times, on a side stream as capture requires, and is replayed from then on."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.calls = 0
        self.graph = torch.cuda.CUDAGraph()
        self.side_stream = _side_stream()
        self.captured_batch: Batch | None = None

    def __call__(self, batch: Batch) -> None:
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            self._warm_up(batch)
            return
        if self.captured_batch is None:
            self._capture(batch)
        else:
            for captured, new in zip(self.captured_batch.tensors(), batch.tensors(), strict=True):
                captured.copy_(new)
        self.graph.replay()

    def _warm_up(self, batch: Batch) -> None:
        self.side_stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.side_stream):
            self.step(batch)
        torch.cuda.current_stream().wait_stream(self.side_stream)

    def _capture(self, batch: Batch) -> None:
        """Record the step without running it. Each replay reads the memory of this copy of the batch."""
        plans = [[tensor.clone() for tensor in plan] for plan in batch.plans]
        self.captured_batch = Batch(batch.x.clone(), plans)
        with torch.cuda.graph(self.graph, stream=self.side_stream, capture_error_mode="thread_local"):
            self.step(self.captured_batch)
