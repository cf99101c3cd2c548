"""CMNIST and CFashion-MNIST (Appendix G.1): four kinds of image, occluded and coloured red or blue."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.config import DataConfig, Recipe
from sdhc.data import idx
from sdhc.data.constructed import Items, construct
from sdhc.data.correlation import Correlation, alternating, two_valued
from sdhc.data.dataset import Attribute, Dataset, DataSpec
from sdhc.data.sources import fingerprint
from sdhc.errors import InputError
from sdhc.randomness import stream

TABLE_14 = two_valued(0.8, 0.05, 0.2, 0.95)
CORRELATION = Correlation((alternating(4, 0.5), alternating(4, 0.99)), headline=TABLE_14)
COLOUR = Attribute("colour", ("red", "blue"))
TEST_MASKS = 3
SAMPLE_IMAGES = (360, 40, 100)
SAMPLE_ROWS = (6000, 600, 1500)
"""For each digit of the offline sample: its images in each split, and the rows that are made from them."""


@cache
def _upsampling(device: torch.device) -> Tensor:
    """Bilinear upsampling from 4 x 4 to 28 x 28, as one matrix."""
    return F.interpolate(torch.eye(16).view(16, 1, 4, 4), size=28, mode="bilinear").flatten(1).to(device)


def _render(sigma: float, stored: Tensor, labels: Tensor, noise: Tensor | None) -> Tensor:
    """Hide the pixels where a smooth random field is at most sigma, and put the rest in one colour's channel."""
    assert noise is not None
    grey = (noise[:, :16] @ _upsampling(noise.device)).gt_(sigma).mul_(stored)
    ink = F.one_hot(labels[:, 1], 2) * (1 + noise[:, 16:]) / 510
    return (ink[:, :, None] * grey[:, None]).view(-1, 2, 28, 28)


@cache
def hidden_share(sigma: float) -> float:
    """The share of pixels that a noise level hides, on average."""
    fields = torch.rand(2000, 16, generator=stream(0, "hidden share")) @ _upsampling(torch.device("cpu"))
    return (fields <= sigma).float().mean().item()


def to_rgb(x: Tensor) -> np.ndarray:
    """Inputs as pictures, shape (rows, 28, 28, 3), in a red and a blue that are clear on black."""
    inks = torch.tensor([[255.0, 90, 70], [80, 160, 255]])
    return (x.cpu().permute(0, 2, 3, 1) @ inks).clamp(0, 255).byte().numpy()


@dataclass
class Coloured:
    attributes: tuple[Attribute, ...]
    classes: tuple[int, ...]
    """The source's label for each mode."""
    archive: idx.Archive
    offline: bool
    _last: tuple[str, list[Tensor]] = field(default=("", []), repr=False)

    def fingerprint(self, config: DataConfig) -> str:
        if config.source is None and not self.offline:
            raise InputError("This data set needs a source: a folder of the four official files, or 'download'.")
        return "sample" if config.source is None else fingerprint(self.archive.files(config.source))

    def build(self, config: DataConfig, seed: int) -> Dataset:
        assert config.sigma is not None and config.table is not None
        generator = stream(seed, "images")
        if config.source is None:
            images = self._shuffled(self._by_mode(idx.read_sample()), generator).split(SAMPLE_IMAGES, 1)
            # Each row has its own colour and mask, so a few images make many rows. No image is in two splits.
            parts = [part[:, torch.arange(n) % part.shape[1]] for part, n in zip(images, SAMPLE_ROWS, strict=True)]
        else:
            official, test = self._official(config.source, config.fingerprint)
            parts = [*self._shuffled(official, generator).tensor_split([official.shape[1] * 9 // 10], 1)]
            parts.append(test.repeat(1, TEST_MASKS, 1))
        train, validation, tested = (
            Items(part.transpose(0, 1).reshape(-1, 784), torch.arange(4).repeat(part.shape[1])) for part in parts
        )
        render = partial(_render, config.sigma)
        return construct(self.attributes, (train, validation, tested), config.table, render, seed, noise=17)

    def _official(self, source: str, digest: str) -> list[Tensor]:
        if self._last[0] != digest:
            files = self.archive.files(source)
            self._last = digest, [self._by_mode(idx.read_images(*files[at : at + 2])) for at in (0, 2)]
        return self._last[1]

    def _by_mode(self, images: idx.Images) -> Tensor:
        """Equally many images of each mode, shape (modes, images, 784)."""
        pixels, labels = images
        chosen = [np.flatnonzero(labels == label) for label in self.classes]
        each = min(map(len, chosen))
        if each < 10:
            raise InputError(f"The source needs at least 10 images of each of the labels {self.classes} in each file.")
        return torch.from_numpy(pixels[np.stack([rows[:each] for rows in chosen])])

    @staticmethod
    def _shuffled(images: Tensor, generator: torch.Generator) -> Tensor:
        return images[:, torch.randperm(images.shape[1], generator=generator)]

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
            needs_source=not self.offline,
        )


CMNIST = Coloured(
    (Attribute("parity", ("even", "odd"), scored=True, multimodal=True, modes=("4", "2", "3", "9")), COLOUR),
    classes=(4, 2, 3, 9),
    archive=idx.Archive(
        "mnist",
        "https://ossci-datasets.s3.amazonaws.com/mnist",
        (
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
        ),
    ),
    offline=True,
).spec(
    "CMNIST",
    "Even or odd, from partly hidden digits. Colour is the nuisance. MNIST is by LeCun, Cortes and Burges.",
    2000,
    Recipe.paper("mlp", mode_weight=0.2, critic_steps=15, critic_rate=3e-4),
)

CFASHION = Coloured(
    (Attribute("style", ("sporty", "chic"), True, True, modes=("sneaker", "pullover", "sandal", "dress")), COLOUR),
    classes=(7, 2, 5, 3),
    archive=idx.Archive(
        "fashion-mnist",
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
        (
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ),
    ),
    offline=False,
).spec(
    "CFashion-MNIST",
    "Sporty or chic, from partly hidden clothes. Colour is the nuisance. Fashion-MNIST is by Xiao, Rasul and Vollgraf.",
    1000,
    Recipe.paper("mlp", mode_weight=0.5, critic_steps=13, critic_rate=3e-4),
)
