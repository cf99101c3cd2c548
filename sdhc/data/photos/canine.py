"""Canine-BG (Appendix G.1) as rows of the data set table: on frozen features, or on pixels."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sdhc.config import DataConfig, Probabilities, Recipe
from sdhc.data.constructed import Items, construct
from sdhc.data.correlation import Correlation, alternating, two_valued
from sdhc.data.dataset import NUISANCE, Attribute, Dataset, DataSpec
from sdhc.data.photos.composites import BREEDS, PLACES, TEST, TRAIN, VALIDATION, Composites, compose, find_part
from sdhc.data.photos.pretrained import channels_first, require_extra
from sdhc.data.sources import DOWNLOAD, fingerprint
from sdhc.errors import InputError
from sdhc.readers.archives import files_on_disk

TABLE_16 = two_valued(0.1, 0.2, 0.3, 0.4, 0.9, 0.8, 0.7, 0.6)
STRONG_COR_H = 0.368
"""Backgrounds at 0.9 to 0.1, as in Table 15's strongest setting."""


def mirrored(p: float) -> Probabilities:
    """Hidden correlation alone: p and 1 - p in turn, as in Table 15, and the other way round for the pet breeds.

    Each working breed has a look-alike among the pets, and Table 16 too gives the two opposite backgrounds.
    With the same backgrounds, the background would not help to tell them apart, and there would be no shortcut.
    """
    return alternating(4, p) + alternating(4, round(1 - p, 6))


ATTRIBUTES = (
    Attribute("kind of dog", ("working dog", "pet dog"), scored=True, multimodal=True, modes=tuple(BREEDS)),
    Attribute("background", tuple(PLACES)),
)
MASKS = {"dino": "DINOv2 patches", "sam": "Segment Anything", "ready": "the source's own masks"}
SEEN_BEFORE = "ImageNet pre-training has seen these dogs, the test dogs included, so accuracies are optimistic."


def _fingerprint(config: DataConfig) -> str:
    require_extra()
    masks = config.options["masks"]
    if masks not in MASKS:
        raise InputError(f"masks cannot be {masks!r}. Choose from {', '.join(MASKS)}.")
    if config.source in (None, DOWNLOAD):
        raise InputError(
            "Canine-BG needs a source: a folder that holds dogs and backgrounds, each a folder or a zip. "
            "It cannot be downloaded; docs/photos.md says where the photographs are."
        )
    source = Path(str(config.source)).expanduser()
    parts = ["dogs", "backgrounds"]
    if masks == "ready":
        parts.append("masks")
    return fingerprint(file for name in parts for file in files_on_disk(find_part(source, name)))


def composites_of(config: DataConfig) -> Composites:
    """The pictures behind a config. A split's rows are its dogs, in this order."""
    return _composites(str(config.source), str(config.options["masks"]), config.fingerprint)


@lru_cache(maxsize=1)
def _composites(source: str, masks: str, _fingerprint: str) -> Composites:
    composites = compose(Path(source).expanduser(), masks)
    for note in composites.notes:
        logging.getLogger(__name__).warning(note)
    return composites


@lru_cache(maxsize=1)
def _features(composites: Composites) -> Tensor:
    features = torch.from_numpy(composites.features())
    std, mean = torch.std_mean(features[composites.dogs.split == TRAIN], dim=(0, 1))
    return (features - mean) / std.clamp(min=1e-6)


@lru_cache(maxsize=1)
def _pixels(composites: Composites) -> Tensor:
    shape = composites.background.shape
    pictures = [composites.picture(dog, place) for dog, place in np.ndindex(shape)]
    return channels_first(pictures).unflatten(0, shape)


def _on_its_background(stored: Tensor, labels: Tensor, _noise: Tensor | None) -> Tensor:
    """Each dog is stored on every kind of background, and its nuisance picks one."""
    dogs = torch.arange(len(stored), device=stored.device)
    return stored[dogs, labels[:, NUISANCE]].float()


def _build(inputs_of: Callable[[Composites], Tensor], config: DataConfig, seed: int) -> Dataset:
    """Each training dog appears once, on the kind of background that the table and the seed draw for it."""
    assert config.table is not None
    composites = composites_of(config)
    stored = inputs_of(composites)
    dogs = composites.dogs
    train, validation, test = (
        Items(stored[dogs.split == split], torch.from_numpy(dogs.kind[dogs.split == split]))
        for split in (TRAIN, VALIDATION, TEST)
    )
    return construct(ATTRIBUTES, (train, validation, test), config.table, _on_its_background, seed)


_TUNED_BY_THE_PAPER = {
    "mode_weight": 0.1,
    "critic_steps": 9,
    "rate": 7e-4,
    "critic_rate": 3e-4,
    "constraint_rate": 5e-4,
}
CREDIT = "Stanford Dogs is by Khosla and others (2011), and Places by Zhou and others."

CANINE_BG = DataSpec(
    "Canine-BG (frozen ResNet-18)",
    partial(_build, _features),
    quick=Recipe(encoder="table", steps=100, rate=0.003, critic_rate=0.003, strength=0.3, early_stopping=True),
    paper=Recipe.paper("mlp", early_stopping=True, **_TUNED_BY_THE_PAPER),
    modes=4,
    kind="photos",
    summary=f"Working dog or pet, pasted indoors or outdoors. The background is the nuisance. {SEEN_BEFORE} {CREDIT}",
    attributes=ATTRIBUTES,
    correlation=Correlation((mirrored(0.5), mirrored(0.99)), headline=TABLE_16),
    options={"masks": "dino"},
    fingerprint=_fingerprint,
    needs_source=True,
    strengths={"mmd": 3, "ide-vc": 1, "mi": 1, "a-cmi": 1, "george": 3},
)

CANINE_BG_PIXELS = replace(
    CANINE_BG,
    label="Canine-BG (whole ResNet-18 trained)",
    build=partial(_build, _pixels),
    quick=Recipe(encoder="resnet18", steps=200, batch=64, rate=2e-4, mode_weight=0.1, early_stopping=True),
    paper=Recipe.paper("resnet18", early_stopping=True, **_TUNED_BY_THE_PAPER),
    raw_features=False,
    strengths={},
)
