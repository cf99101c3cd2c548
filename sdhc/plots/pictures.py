"""Small pictures of models and rows, as PNG addresses that a browser can draw."""

import base64
import io
from collections.abc import Iterable

import numpy as np
import torch
from PIL import Image, ImageDraw

from sdhc.config import DataConfig
from sdhc.data import DATASETS
from sdhc.data.coloured import to_rgb
from sdhc.data.dataset import Dataset, Rows, Split
from sdhc.data.photos import canine, composites
from sdhc.networks.model import Model
from sdhc.plots.theme import PALETTE
from sdhc.training.job import Job

Extent = tuple[float, float, float, float]
"""Left, right, bottom and top."""

GRID = (72, 24)
CLASS_COLOURS = ("#7B5CE0", "#EE8A1C", *PALETTE[2:5], *PALETTE[7:10])
SHADES = 32
SIDE = 96


def extent_of(rows: Rows) -> Extent:
    """A window on two-dimensional rows."""
    low, high = np.quantile(rows.read().numpy(), [0.005, 0.995], axis=0)
    (left, bottom), (right, top) = ((edge + side * 0.35).round(1).tolist() for edge, side in ((low, -1), (high, 1)))
    return round(left, 1), round(right, 1), round(bottom, 1), round(top, 1)


def fields(models: Iterable[Model], extent: Extent) -> str:
    """Each model's answer over the window, one under another: the class's colour, stronger where it is surer."""
    left, right, bottom, top = extent
    grid = torch.cartesian_prod(torch.linspace(top, bottom, GRID[1]), torch.linspace(left, right, GRID[0])).flip(1)
    chances = torch.cat([model.logits(grid) for model in models]).nan_to_num().T.contiguous().softmax(0).numpy()
    sureness = (chances.max(0) * len(chances) - 1) / (len(chances) - 1)
    codes = chances.argmax(0) % len(CLASS_COLOURS) * SHADES + (sureness * (SHADES - 1)).round()
    image = Image.fromarray(codes.astype(np.uint8).reshape(-1, GRID[0]))
    shades = [(colour, 3 * shade) for colour in CLASS_COLOURS[: len(chances)] for shade in range(SHADES)]
    image.putpalette(b"".join(bytes.fromhex(f"{colour[1:]}{alpha:02x}") for colour, alpha in shades), "RGBA")
    return _address(image)


def live_field(extent: Extent, job: Job) -> tuple[int, str]:
    """The step and the field of a model in training."""
    return job.step, fields([job.model], extent)


def thumbnails(config: DataConfig, data: Dataset, split: Split, index: np.ndarray) -> np.ndarray | None:
    """Square pictures of some rows, shape (rows, side, side, 3); None where rows are not pictures or signals."""
    kind = DATASETS[config.name].kind
    rows = split.rows.take(torch.as_tensor(index))
    if kind == "digits" and rows.shape[0] == 2 and len(rows.shape) == 3:
        return to_rgb(rows.read())
    if kind == "signals" and len(rows.shape) == 2:
        return np.stack([_traces(window) for window in rows.read().numpy()])
    if data.attributes is canine.ATTRIBUTES:
        made = canine.composites_of(config)
        dogs = np.flatnonzero(made.dogs.split == (composites.TEST if split is data.test else composites.TRAIN))
        places = rows.labels[:, 1].tolist()
        return np.stack([made.picture(dogs[row % len(dogs)], at, SIDE) for row, at in zip(index, places, strict=True)])
    return None


def sheet(pictures: np.ndarray) -> str:
    """Pictures one under another."""
    return _address(Image.fromarray(np.concatenate(list(pictures))))


def _traces(window: np.ndarray) -> np.ndarray:
    image = Image.new("RGB", (SIDE, SIDE), "#11161D")
    heights = SIDE * (0.5 - (window - window.mean()) / (2.2 * np.abs(window - window.mean()).max() + 1e-9))
    for trace, colour in zip(heights, PALETTE[1:5], strict=False):
        ImageDraw.Draw(image).line(list(zip(np.linspace(0, SIDE, len(trace)), trace.tolist(), strict=True)), colour)
    return np.asarray(image)


def _address(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "png", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
