"""Independent random streams, so that a run draws the same numbers whatever else is running."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_GLOBAL_GENERATOR = threading.RLock()


def derive(seed: int, purpose: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{purpose}".encode()).digest()[:4], "little")


def stream(seed: int, purpose: str) -> torch.Generator:
    """A CPU generator: drawing there gives the same batches on every device."""
    return torch.Generator().manual_seed(derive(seed, purpose))


def numpy_stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng(derive(seed, purpose))


@contextmanager
def seeded(seed: int, purpose: str, device: torch.device | None = None) -> Iterator[None]:
    """Borrow torch's global generators, which ordinary `nn.Module`s draw from, and hand them back unchanged."""
    gpus = [torch.cuda.current_device()] if device is not None and device.type == "cuda" else []
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=gpus):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
            generator.manual_seed(derive(seed, purpose))
        yield
