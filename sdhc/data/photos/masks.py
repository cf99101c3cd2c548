"""A mask for each dog: made once and cached one at a time, so that a killed build resumes."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
from safetensors.torch import load, save

from sdhc import cache
from sdhc.data.photos.cutters import DinoCutter, SamCutter, fit_subject_probe, patch_features
from sdhc.data.photos.pretrained import DINO, SAM, load_pretrained
from sdhc.errors import InputError
from sdhc.gpu import best_device
from sdhc.progress import OnProgress, batches
from sdhc.readers.archives import ArchiveMember, members
from sdhc.readers.images import digest, encode, images_among, read_picture

_CUTTER_VERSION = 1
"""Part of every cache key. Raise it when a change to the cutters changes their masks."""
_PROBE_PICTURES = 64


def cut_masks(dogs: Sequence[ArchiveMember], maker: str, on_progress: OnProgress | None = None) -> list[ArchiveMember]:
    """Each dog's mask, as an image file that is white on the dog.

    Args:
        dogs: The photographs.
        maker: "dino" or "sam".
        on_progress: Hears the progress.
    """
    digests = [digest(dog) for dog in dogs]
    # Ordered by digest, the sample is a random one that does not depend on how the files are named.
    sample = sorted(range(len(dogs)), key=lambda row: digests[row])[:_PROBE_PICTURES]
    sample_digest = hashlib.sha256("".join(digests[row] for row in sample).encode()).hexdigest()[:16]
    keys = [f"mask {maker} {_CUTTER_VERSION} {sample_digest} {dog_digest}" for dog_digest in digests]
    masks = cache.read(keys)
    uncached = [(dog, key) for dog, key in zip(dogs, keys, strict=True) if key not in masks]
    cutter = None  # Its models are loaded only if a mask is missing.
    for [(dog, key)] in batches(uncached, 1, len(dogs), "Cutting out dogs", on_progress):
        if cutter is None:
            cutter = _cutter(maker, [dogs[row] for row in sample], f"probe {_CUTTER_VERSION} {sample_digest}")
        mask = cutter(read_picture(dog))
        masks[key] = encode((mask * 255).round().astype(np.uint8))
        cache.write({key: masks[key]})
    return [
        ArchiveMember.in_memory(dog.path.with_suffix(".png"), masks[key]) for dog, key in zip(dogs, keys, strict=True)
    ]


def _cutter(maker: str, sample: list[ArchiveMember], probe_key: str) -> Callable[[np.ndarray], np.ndarray]:
    dino = load_pretrained(DINO).to(best_device())
    stored_probe = cache.read([probe_key]).get(probe_key)
    if stored_probe is None:
        probe = fit_subject_probe(patch_features(dino, [read_picture(dog) for dog in sample]))
        stored_probe = save({"probe": probe.contiguous()})
        cache.write({probe_key: stored_probe})
    dino_cutter = DinoCutter(dino, load(stored_probe)["probe"])
    return SamCutter(load_pretrained(SAM).to(best_device()), dino_cutter) if maker == "sam" else dino_cutter


def ready_masks(dogs: Sequence[ArchiveMember], source: Path) -> list[ArchiveMember]:
    """Each dog's mask from a folder or zip, where it has the dog's file name, in a folder named as the dog's is.

    A mask whose file name belongs to one dog only may lie anywhere.
    """
    files = images_among(members(source))
    masks_by_stem: dict[str, list[ArchiveMember]] = {}
    for file in files:
        masks_by_stem.setdefault(file.path.stem, []).append(file)
    dog_count_by_stem = Counter(dog.path.stem for dog in dogs)

    def mask_of(dog: PurePosixPath) -> ArchiveMember:
        candidates = masks_by_stem.get(dog.stem, [])
        if len(candidates) > 1 or dog_count_by_stem[dog.stem] > 1:
            candidates = [file for file in candidates if file.path.parent.name == dog.parent.name]
        if not candidates:
            raise InputError(f"{source} has no mask for {dog}. Add {dog.parent.name}/{dog.stem}.png, white on the dog.")
        return candidates[0]

    return [mask_of(dog.path) for dog in dogs]


def read_mask(file: ArchiveMember, side: int) -> np.ndarray:
    """How much of each pixel is dog, from 0 to 1, with shape (side, side, 1). Masks of 0s and 1s work too."""
    grey = read_picture(file, side, behind="black").max(axis=2, keepdims=True).astype(np.float32)
    white = 1 if grey.max() == 1 else 255
    return grey / white
