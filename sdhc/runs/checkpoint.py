"""A run as one safetensors file, whose header holds its JSON. docs/format.md describes it."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from sdhc.config import RunConfig
from sdhc.errors import InputError
from sdhc.paths import write_atomically
from sdhc.runs.run import Run

FORMAT = 1
SUFFIX = ".safetensors"
MAX_BYTES = 500 * 2**20


def to_bytes(run: Run) -> bytes:
    tensors = _tensors(run)
    text = json.dumps(_body(run), separators=(",", ":"))
    metadata = {"sdhc_format": str(FORMAT), "run": text, "sha256": _digest(text, tensors)}
    return safetensors.torch.save(tensors, metadata)


def content_digest(run: Run) -> str:
    """Equal for runs that hold the same settings, results and tensors, however long each took to train.

    A file's bytes will not do, since safetensors writes its header in no fixed order.
    """
    tensors = _tensors(run)
    body = _body(run)
    body["scores"] = {name: float(value) for name, value in run.scores.items() if name != "seconds"}
    body["tensors"] = {name: [str(tensor.dtype), *tensor.shape] for name, tensor in tensors.items()}
    # Storing turns keys into text, which sorts in another order than numbers do.
    as_stored = json.loads(json.dumps(body))
    return _digest(json.dumps(as_stored, sort_keys=True), tensors)


def from_bytes(content: bytes, name: str = "The file") -> Run:
    """Read a run from anywhere. Nothing in the file is ever imported or executed."""
    _check_size(len(content), name)
    damaged = f"{name} is damaged, or is not an SD-HC run. Fetch it again, or train the run anew."
    try:
        tensors = safetensors.torch.load(content)
        header = _metadata(content)
        version = int(header["sdhc_format"])
    except (safetensors.SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(damaged) from error
    if version > FORMAT:
        raise InputError(
            f"{name} has format {version}, and this version reads up to {FORMAT}. Upgrade sdhc to open it."
        )
    try:
        if header["sha256"] != _digest(header["run"], tensors):
            raise ValueError("checksum")
        body = json.loads(header["run"])
        if not all(isinstance(score, int | float) for score in body["scores"].values()):
            raise TypeError("A score is no number.")
        return Run(
            config=RunConfig(**body["config"]),
            scores=body["scores"],
            details=dict(body["details"]),
            weights=_under("weights/", tensors),
            arrays=_under("arrays/", tensors),
            extras=dict(body["extras"]),
        )
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(damaged) from error


def save(run: Run, path: str | Path) -> Path:
    write_atomically(Path(path), to_bytes(run))
    return Path(path)


def load(path: str | Path) -> Run:
    """Open a stored run, on the CPU whatever trained it."""
    try:
        _check_size(Path(path).stat().st_size, str(path))
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    return from_bytes(content, str(path))


def _tensors(run: Run) -> dict[str, Tensor]:
    weights = {f"weights/{name}": tensor for name, tensor in run.weights.items()}
    arrays = {f"arrays/{name}": tensor for name, tensor in run.arrays.items()}
    return weights | arrays


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _metadata(content: bytes) -> dict[str, str]:
    """safetensors reads metadata only from a path. A file starts with its JSON header's length, in 8 bytes."""
    length = int.from_bytes(content[:8], "little")
    return json.loads(content[8 : 8 + length]).get("__metadata__") or {}


def _body(run: Run) -> dict[str, Any]:
    return {"config": run.config.portable(), "scores": run.scores, "details": run.details, "extras": run.extras}


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 2**20} MB, which no SD-HC run is. Choose another file.")


def _digest(text: str, tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
