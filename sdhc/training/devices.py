"""Choosing a device, sizing stacks to it, and replaying a step as a CUDA graph."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from sdhc.errors import InputError
from sdhc.training.stack import Plans

CPU_FLOATS = 6 * 2**20
"""A stack that outgrows the CPU's cache is slower than two smaller ones."""
THREADED_FLOATS = 2**19
"""Below this, waking a second thread costs more than it saves."""
WARM_UP_STEPS = 3


def resolve(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name not in available:
        raise InputError(f"There is no device {name!r}. Choose from auto, cpu, cuda and mps.")
    if not available[name]:
        raise InputError(f"PyTorch finds no {name.upper()} device on this machine. Use the device auto or cpu.")
    return torch.device(name)


def capacity(device: torch.device) -> int:
    """How many floats a stack's weights and activations may hold."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 64
    return CPU_FLOATS if device.type == "cpu" else 2**27


@contextmanager
def threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def tuned(device: torch.device, floats: int) -> Iterator[None]:
    """Set torch up for a stack of this size, and put it back afterwards."""
    if device.type != "cuda":
        with threads(torch.get_num_threads() if floats > THREADED_FLOATS else 1):
            yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    precision, deterministic = torch.get_float32_matmul_precision(), torch.are_deterministic_algorithms_enabled()
    torch.set_float32_matmul_precision("high")
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(precision)
        torch.use_deterministic_algorithms(deterministic)


def graphs_wanted(device: torch.device) -> bool:
    return device.type == "cuda" and os.environ.get("SDHC_CUDA_GRAPHS") == "1"


class Graphed:
    """A step that runs eagerly a few times, on a side stream as capture requires, and is replayed from then on."""

    def __init__(self, step: Callable[[Tensor, Plans], None]) -> None:
        self.step, self.calls = step, 0
        self.graph, self.side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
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
            for fixed, fresh in zip(self.inputs, [x, *(part for plan in plans for part in plan)], strict=True):
                fixed.copy_(fresh)
        else:
            x, plans = x.clone(), [[part.clone() for part in plan] for plan in plans]
            self.inputs = [x, *(part for plan in plans for part in plan)]
            with torch.cuda.graph(self.graph):
                self.step(x, plans)
        self.graph.replay()
