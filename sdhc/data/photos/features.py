"""A frozen ResNet-18's features of pictures, computed once and cached a batch at a time."""

import hashlib
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from safetensors.numpy import load, save

from sdhc import cache
from sdhc.data.photos.pretrained import RESNET, channels_first, load_pretrained, normalise
from sdhc.gpu import best_device
from sdhc.progress import OnProgress, batches
from sdhc.readers.images import SIDE

_BATCH = 32


def frozen_features(
    keys: Sequence[str],
    picture: Callable[[int], np.ndarray],
    on_progress: OnProgress | None = None,
    private: bool = False,
) -> np.ndarray:
    """The pooled output of ImageNet's ResNet-18 for each picture: (rows, 512).

    Args:
        keys: For each row, text that changes whenever its picture does.
        picture: Draws a row. It is called only for rows that are not cached.
        on_progress: Called for each batch.
        private: Whether to keep the features out of the cache.
    """
    batch_keys = [_cache_key(batch) for batch in itertools.batched(keys, _BATCH)]
    contents = {} if private else cache.read(batch_keys)
    uncached_rows = [row for row in range(len(keys)) if batch_keys[row // _BATCH] not in contents]
    if uncached_rows:
        resnet = load_pretrained(RESNET).to(best_device())
    for rows in batches(uncached_rows, _BATCH, len(keys), "Computing features", on_progress):
        pixels = normalise(channels_first([picture(row) for row in rows]))
        with torch.inference_mode():
            pooled = resnet(pixels.to(resnet.device, memory_format=torch.channels_last)).pooler_output
        batch_key = batch_keys[rows[0] // _BATCH]
        computed = {batch_key: save({"features": pooled.flatten(1).cpu().numpy()})}
        contents |= computed
        if not private:
            cache.write(computed)
    return np.concatenate([load(contents[key])["features"] for key in batch_keys])


def _cache_key(picture_keys: Sequence[str]) -> str:
    return "features " + hashlib.sha256(" ".join([RESNET, str(SIDE), *picture_keys]).encode()).hexdigest()
