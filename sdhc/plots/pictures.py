"""Small pictures of models and rows, as PNG data URLs that a browser can draw."""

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
"""The width and height of a decision map, in pixels."""
CLASS_COLOURS = ("#7B5CE0", "#EE8A1C", *PALETTE[2:5], *PALETTE[7:10])
SHADES = 32
"""Levels of confidence for each class's colour."""
THUMBNAIL_SIDE = 96
PADDING = 0.35


def extent_of(rows: Rows) -> Extent:
    """The bounds of nearly all of some two-dimensional rows, with padding."""
    low, high = np.quantile(rows.read().numpy(), [0.005, 0.995], axis=0)
    left, bottom = (low - PADDING).round(1).tolist()
    right, top = (high + PADDING).round(1).tolist()
    return round(left, 1), round(right, 1), round(bottom, 1), round(top, 1)


def decision_maps(models: Iterable[Model], extent: Extent) -> str:
    """Each model's decision map, one under another: the predicted class's colour, stronger where it is confident."""
    left, right, bottom, top = extent
    width, height = GRID
    grid = torch.cartesian_prod(torch.linspace(top, bottom, height), torch.linspace(left, right, width)).flip(1)
    logits = torch.cat([model.logits(grid) for model in models]).nan_to_num()
    probabilities = logits.T.contiguous().softmax(0).numpy()  # Shape (classes, pixels).
    classes = len(probabilities)

    confidence = (probabilities.max(0) * classes - 1) / (classes - 1)  # 0 at chance, and 1 when certain.
    colours = probabilities.argmax(0) % len(CLASS_COLOURS)
    shades = (confidence * (SHADES - 1)).round()
    image = Image.fromarray((colours * SHADES + shades).astype(np.uint8).reshape(-1, width))
    image.putpalette(_shaded_palette(CLASS_COLOURS[:classes]), "RGBA")
    return _data_url(image)


def _shaded_palette(colours: Iterable[str]) -> bytes:
    """RGBA entries: each colour in turn, at each rising opacity."""
    return b"".join(
        bytes.fromhex(colour.removeprefix("#")) + bytes([3 * shade]) for colour in colours for shade in range(SHADES)
    )


def live_decision_map(extent: Extent, job: Job) -> tuple[int, str]:
    """The step and the decision map of a model in training."""
    return job.step, decision_maps([job.model], extent)


def thumbnails(config: DataConfig, data: Dataset, split: Split, index: np.ndarray) -> np.ndarray | None:
    """Square pictures of some rows, shape (rows, side, side, 3); None where rows are not pictures or signals."""
    kind = DATASETS[config.name].kind
    rows = split.rows.take(torch.as_tensor(index))
    if kind == "digits" and rows.shape[0] == 2 and len(rows.shape) == 3:
        return to_rgb(rows.read())
    if kind == "signals" and len(rows.shape) == 2:
        return np.stack([_draw_signals(window) for window in rows.read().numpy()])
    if data.attributes is canine.ATTRIBUTES:
        photos = canine.composites_of(config)
        split_code = composites.TEST if split is data.test else composites.TRAIN
        dogs = np.flatnonzero(photos.dogs.split == split_code)
        chosen_dogs = dogs[index % len(dogs)]  # The test rows repeat every dog for each background.
        places = rows.nuisance.tolist()
        return np.stack(
            [photos.picture(dog, place, THUMBNAIL_SIDE) for dog, place in zip(chosen_dogs, places, strict=True)]
        )
    return None


def sheet(pictures: np.ndarray) -> str:
    """Pictures one under another."""
    return _data_url(Image.fromarray(np.concatenate(list(pictures))))


def _draw_signals(window: np.ndarray) -> np.ndarray:
    image = Image.new("RGB", (THUMBNAIL_SIDE, THUMBNAIL_SIDE), "#11161D")
    centred = window - window.mean()
    heights = THUMBNAIL_SIDE * (0.5 - centred / (2.2 * np.abs(centred).max() + 1e-9))
    times = np.linspace(0, THUMBNAIL_SIDE, window.shape[1])
    for channel, colour in zip(heights, PALETTE[1:5], strict=False):
        points = list(zip(times, channel.tolist(), strict=True))
        ImageDraw.Draw(image).line(points, colour)
    return np.asarray(image)


def _data_url(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "png", compress_level=3)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
