"""CMNIST and CFashion-MNIST (Appendix G.1): four kinds of image, occluded and coloured red or blue."""

from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.config import DataConfig, Recipe
from sdhc.data import mnist_files
from sdhc.data.constructed import Items, construct
from sdhc.data.correlation import Correlation, alternating, two_valued
from sdhc.data.dataset import NUISANCE, Attribute, Dataset, DataSpec
from sdhc.data.mnist_files import PIXELS, SIDE, GreyImages, OfficialFiles
from sdhc.data.sources import fingerprint
from sdhc.errors import InputError
from sdhc.randomness import stream

TABLE_14 = two_valued(0.8, 0.05, 0.2, 0.95)
CORRELATION = Correlation((alternating(4, 0.5), alternating(4, 0.99)), headline=TABLE_14)
COLOUR = Attribute("colour", ("red", "blue"))
MASKS_PER_TEST_IMAGE = 3
MIN_IMAGES_PER_MODE = 10
SAMPLE_IMAGES = (360, 40, 100)
"""For each digit of the offline sample, its images for training, validation and the test."""
SAMPLE_ROWS = (6000, 600, 1500)
"""The rows that are made from those images."""

_FIELD_SIDE = 4
_FIELD_DRAWS = _FIELD_SIDE**2
_DRAWS_PER_ROW = _FIELD_DRAWS + 1
"""A row's noise is a coarse random field for its mask, and then one draw for its brightness."""


@cache
def _upsampling(device: torch.device) -> Tensor:
    """Bilinear upsampling from the coarse field to the image's size, as one matrix."""
    basis = torch.eye(_FIELD_DRAWS).view(-1, 1, _FIELD_SIDE, _FIELD_SIDE)
    return F.interpolate(basis, size=SIDE, mode="bilinear").flatten(1).to(device)


def _render(sigma: float, stored: Tensor, labels: Tensor, noise: Tensor | None) -> Tensor:
    """Hide the pixels where a smooth random field is at most sigma, and put the rest in one colour's channel."""
    assert noise is not None
    colours = len(COLOUR.values)
    field = noise[:, :_FIELD_DRAWS] @ _upsampling(noise.device)
    visible = field.gt_(sigma)
    grey = visible.mul_(stored)
    brightness = (1 + noise[:, _FIELD_DRAWS:]) / (2 * 255)  # White becomes a value from 0.5 to 1.
    channel_scale = F.one_hot(labels[:, NUISANCE], colours) * brightness
    return (channel_scale[:, :, None] * grey[:, None]).view(-1, colours, SIDE, SIDE)


@cache
def hidden_share(sigma: float) -> float:
    """The share of pixels that a noise level hides, on average."""
    coarse_fields = torch.rand(2000, _FIELD_DRAWS, generator=stream(0, "hidden share"))
    fields = coarse_fields @ _upsampling(torch.device("cpu"))
    return (fields <= sigma).float().mean().item()


def to_rgb(x: Tensor) -> np.ndarray:
    """Inputs as pictures, shape (rows, 28, 28, 3), in a red and a blue that are clear on black."""
    red_and_blue = torch.tensor([[255.0, 90, 70], [80, 160, 255]])
    return (x.cpu().permute(0, 2, 3, 1) @ red_and_blue).clamp(0, 255).byte().numpy()


def _by_mode(images: GreyImages, mode_labels: tuple[int, ...]) -> Tensor:
    """Equally many images of each mode, shape (modes, images, pixels)."""
    rows_by_mode = [np.flatnonzero(images.labels == label) for label in mode_labels]
    count = min(map(len, rows_by_mode))
    if count < MIN_IMAGES_PER_MODE:
        raise InputError(
            f"The source needs at least {MIN_IMAGES_PER_MODE} images of each of the labels {mode_labels} in each file."
        )
    return torch.from_numpy(images.pixels[np.stack([rows[:count] for rows in rows_by_mode])])


def _shuffled(images: Tensor, generator: torch.Generator) -> Tensor:
    return images[:, torch.randperm(images.shape[1], generator=generator)]


def _as_items(images: Tensor) -> Items:
    """Images of shape (modes, images, pixels) as rows in which the modes take turns."""
    modes, count, _ = images.shape
    return Items(images.transpose(0, 1).reshape(-1, PIXELS), torch.arange(modes).repeat(count))


@lru_cache(maxsize=2)  # One entry for each of the two data sets.
def _read_official(
    official: OfficialFiles, mode_labels: tuple[int, ...], source: str, _fingerprint: str
) -> tuple[Tensor, Tensor]:
    train, test = mnist_files.read_official(official.locate(source))
    return _by_mode(train, mode_labels), _by_mode(test, mode_labels)


@dataclass(frozen=True)
class ColouredSet:
    """Which grey images a data set takes, and how they become its splits."""

    attributes: tuple[Attribute, ...]
    mode_labels: tuple[int, ...]
    """The source's label for each mode."""
    official: OfficialFiles
    has_offline_sample: bool

    def fingerprint(self, config: DataConfig) -> str:
        if config.source is not None:
            return fingerprint(self.official.locate(config.source))
        if not self.has_offline_sample:
            raise InputError("This data set needs a source: a folder of the four official files, or 'download'.")
        return "sample"

    def build(self, config: DataConfig, seed: int) -> Dataset:
        assert config.sigma is not None and config.table is not None
        generator = stream(seed, "images")
        if config.source is None:
            splits = self._split_sample(generator)
        else:
            splits = self._split_official(config.source, config.fingerprint, generator)
        train, validation, test = map(_as_items, splits)
        render = partial(_render, config.sigma)
        return construct(self.attributes, (train, validation, test), config.table, render, seed, noise=_DRAWS_PER_ROW)

    def _split_sample(self, generator: torch.Generator) -> list[Tensor]:
        """Each row has its own colour and mask, so a few images make many rows. No image is in two splits."""
        sample = _by_mode(mnist_files.read_sample(), self.mode_labels)
        splits = _shuffled(sample, generator).split(SAMPLE_IMAGES, dim=1)
        return [
            images[:, torch.arange(rows) % images.shape[1]] for images, rows in zip(splits, SAMPLE_ROWS, strict=True)
        ]

    def _split_official(self, source: str, fingerprint: str, generator: torch.Generator) -> list[Tensor]:
        """A tenth of the official training images are for validation."""
        images, test = _read_official(self.official, self.mode_labels, source, fingerprint)
        train_count = images.shape[1] * 9 // 10
        train, validation = _shuffled(images, generator).tensor_split([train_count], dim=1)
        return [train, validation, test.repeat(1, MASKS_PER_TEST_IMAGE, 1)]

    def spec(self, label: str, summary: str, steps: int, paper: Recipe) -> DataSpec:
        return DataSpec(
            label,
            self.build,
            quick=Recipe(
                encoder="mlp-pooled",
                steps=steps,
                batch=256,
                rate=0.007,
                critic_rate=0.01,
                critic_width=32,
                mode_weight=1,
                strength=3,
                weight_decay=0.1,
            ),
            offline_steps=300,
            paper=paper,
            modes=2,
            kind="digits",
            summary=summary,
            attributes=self.attributes,
            sigma=0.5,
            strengths={"a-cmi": 0.3, "dts": 0.3, "hfs": 0.3, "ide-vc": 0.3, "mi": 1},
            max_sigma=0.9,
            correlation=CORRELATION,
            fingerprint=self.fingerprint,
            needs_source=not self.has_offline_sample,
        )


CMNIST = ColouredSet(
    (Attribute("parity", ("even", "odd"), scored=True, multimodal=True, modes=("4", "2", "3", "9")), COLOUR),
    mode_labels=(4, 2, 3, 9),
    official=mnist_files.MNIST,
    has_offline_sample=True,
).spec(
    "CMNIST",
    "Even or odd, from partly hidden digits. Colour is the nuisance. MNIST is by LeCun, Cortes and Burges.",
    steps=2000,
    paper=Recipe.paper("mlp", mode_weight=0.2, critic_steps=15, critic_rate=3e-4),
)

CFASHION = ColouredSet(
    (
        Attribute(
            "style", ("sporty", "chic"), scored=True, multimodal=True, modes=("sneaker", "pullover", "sandal", "dress")
        ),
        COLOUR,
    ),
    mode_labels=(7, 2, 5, 3),
    official=mnist_files.FASHION_MNIST,
    has_offline_sample=False,
).spec(
    "CFashion-MNIST",
    "Sporty or chic, from partly hidden clothes. Colour is the nuisance. Fashion-MNIST is by Xiao, Rasul and Vollgraf.",
    steps=1000,
    paper=Recipe.paper("mlp", mode_weight=0.5, critic_steps=13, critic_rate=3e-4),
)
