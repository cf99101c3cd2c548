"""A frozen ResNet-18's features of pictures, computed once and cached a batch at a time."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from sdhc.data.photos.array_cache import keep, recall
from sdhc.data.photos.pretrained import RESNET, channels_first, load_pretrained, normalise
from sdhc.gpu import best_device
from sdhc.paths import cache_folder
from sdhc.progress import Report, batches
from sdhc.readers.images import SIDE

_BATCH = 32


def frozen_features(
    keys: Sequence[str], picture: Callable[[int], np.ndarray], report: Report | None = None, folder: Path | None = None
) -> np.ndarray:
    """The pooled output of ImageNet's ResNet-18 for each picture: (rows, 512).

    Args:
        keys: For each row, text that changes whenever its picture does.
        picture: Draws a row. It is called only for rows that are not cached.
        report: Hears the progress.
        folder: Where to keep them, in place of the cache.
    """
    folder = folder or cache_folder() / "features"
    names = [" ".join([RESNET, str(SIDE), *keys[start : start + _BATCH]]) for start in range(0, len(keys), _BATCH)]
    files = [folder / f"{hashlib.sha256(name.encode()).hexdigest()}.safetensors" for name in names]
    parts = [recall(file, "features") for file in files]
    todo = [row for row in range(len(keys)) if parts[row // _BATCH] is None]
    resnet = load_pretrained(RESNET).to(best_device()) if todo else None
    for rows in batches(todo, _BATCH, len(keys), "Computing features", report):
        assert resnet is not None
        pixels = normalise(channels_first([picture(row) for row in rows]))
        with torch.inference_mode():
            pooled = resnet(pixels.to(resnet.device, memory_format=torch.channels_last)).pooler_output
        at = rows[0] // _BATCH
        parts[at] = keep(files[at], "features", pooled.flatten(1).cpu().numpy())
    return np.concatenate([part for part in parts if part is not None])
