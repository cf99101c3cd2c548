"""Choosing a device, sizing stacks to it, and setting torch up to train on it."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import threadpoolctl
import torch

from sdhc import gpu
from sdhc.errors import InputError

CPU_FLOATS = 6 * 2**20
"""A stack that outgrows the CPU's cache is slower than two smaller ones."""
MPS_FLOATS = 2**27
GPU_BYTES_PER_FLOAT = 64
"""Free memory asked for each float of a stack's estimated size, which is rough. The float itself takes 4."""
THREADED_FLOATS = 2**19
"""Below this, waking a second thread costs more than it saves."""


def resolve(name: str) -> torch.device:
    """The device of this name, or an `InputError` if the machine lacks it."""
    if name == "auto":
        return gpu.best_device()
    if name not in ("cpu", "cuda", "mps"):
        raise InputError(f"There is no device {name!r}. Choose from auto, cpu, cuda and mps.")
    missing = f"PyTorch finds no {name.upper()} device on this machine. Use the device auto or cpu."
    if name == "cuda" and not gpu.cuda_works():
        raise InputError(gpu.unused_gpu_notice() or missing)
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError(missing)
    return torch.device(name)


def capacity(device: torch.device) -> int:
    """How many floats a stack's weights and activations may hold."""
    if device.type == "cuda":
        free_bytes, _ = torch.cuda.mem_get_info(device)
        return free_bytes // GPU_BYTES_PER_FLOAT
    return CPU_FLOATS if device.type == "cpu" else MPS_FLOATS


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Let torch use this many threads for the length of the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def threaded_map(max_threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` that runs on several threads, each with one of the cores that torch may use."""
    count = min(max_threads, torch.get_num_threads())
    if count < 2:
        yield map
        return
    with threads(1), threadpoolctl.threadpool_limits(1), ThreadPoolExecutor(count) as pool:
        yield pool.map


@contextmanager
def training_settings(device: torch.device, floats: int) -> Iterator[None]:
    """Set torch up for a stack of this size, and restore its settings afterwards."""
    if device.type != "cuda":
        with threads(torch.get_num_threads() if floats > THREADED_FLOATS else 1):
            yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS is deterministic only with this.
    previous = _swap_cuda_settings(_CudaSettings(matmul_precision="high", deterministic_mode=1, fill_new_memory=False))
    try:
        yield
    finally:
        _swap_cuda_settings(previous)


class _CudaSettings(NamedTuple):
    matmul_precision: str
    """At "high", products may use TF32."""
    deterministic_mode: int
    """1 takes deterministic kernels, and warns where there is none."""
    fill_new_memory: bool
    """A debugging aid of the deterministic mode, which costs a kernel for each new tensor."""


def _swap_cuda_settings(settings: _CudaSettings) -> _CudaSettings:
    """Apply these settings, and return the ones that they replace."""
    deterministic: Any = torch.utils.deterministic
    previous = _CudaSettings(
        matmul_precision=torch.get_float32_matmul_precision(),
        deterministic_mode=torch.get_deterministic_debug_mode(),
        fill_new_memory=deterministic.fill_uninitialized_memory,
    )
    deterministic.fill_uninitialized_memory = settings.fill_new_memory
    torch.set_float32_matmul_precision(settings.matmul_precision)
    torch.set_deterministic_debug_mode(settings.deterministic_mode)
    return previous


def keep_freed_memory() -> None:
    """Make glibc reuse the memory of freed tensors, in place of returning it to the system after every step.

    glibc keeps freed memory up to twice the largest block that it has freed, counting blocks of up to 32 MiB. So this
    frees one such block, without touching it. Other allocators are unaffected. Without it, on one CPU core, five toy
    seeds on the paper schedule took a third longer (3.2 s against 2.4 s), with over ten times the page faults.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8)
