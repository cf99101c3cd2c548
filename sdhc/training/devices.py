"""Choosing a device, and sizing stacks to it."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import threadpoolctl
import torch

from sdhc import gpu
from sdhc.errors import InputError

CPU_FLOATS = 6 * 2**20
"""A stack that outgrows the CPU's cache is slower than two smaller ones."""
THREADED_FLOATS = 2**19
"""Below this, waking a second thread costs more than it saves."""

# glibc keeps freed memory only up to twice the largest block that it has freed, which may be up to 32 MiB. Without this
# block, which is never touched, a wide critic's tensors go back to the system and are paged in again at every step.
torch.empty(31 * 2**20, dtype=torch.uint8)


def resolve(name: str) -> torch.device:
    if name == "auto":
        return gpu.best_device()
    if name not in ("cpu", "cuda", "mps"):
        raise InputError(f"There is no device {name!r}. Choose from auto, cpu, cuda and mps.")
    if (name == "cuda" and not gpu.cuda_works()) or (name == "mps" and not torch.backends.mps.is_available()):
        missing = f"PyTorch finds no {name.upper()} device on this machine. Use the device auto or cpu."
        raise InputError((name == "cuda" and gpu.unused_gpu_notice()) or missing)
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
def mapping(most: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over up to so many threads, each on one of the cores that torch may use."""
    if (count := min(most, torch.get_num_threads())) < 2:
        yield map
        return
    with threads(1), threadpoolctl.threadpool_limits(1), ThreadPoolExecutor(count) as pool:
        yield pool.map


@contextmanager
def tuned(device: torch.device, floats: int) -> Iterator[None]:
    """Set torch up for a stack of this size, and put it back afterwards."""
    if device.type != "cuda":
        with threads(torch.get_num_threads() if floats > THREADED_FLOATS else 1):
            yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    before = _set_cuda("high", deterministic=1, fill=False)
    try:
        yield
    finally:
        _set_cuda(*before)


def _set_cuda(precision: str, deterministic: int, fill: bool) -> tuple[str, int, bool]:
    """Gives the settings that it replaces. Filling new memory is a debugging aid, which costs a kernel a tensor."""
    memory: Any = torch.utils.deterministic
    before = torch.get_float32_matmul_precision(), torch.get_deterministic_debug_mode()
    filled = memory.fill_uninitialized_memory
    memory.fill_uninitialized_memory = fill
    torch.set_float32_matmul_precision(precision)
    torch.set_deterministic_debug_mode(deterministic)
    return *before, filled
