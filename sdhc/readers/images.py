"""Image files, as people save them, made into upright RGB squares."""

import hashlib
import io
import warnings
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageOps

from sdhc.errors import InputError
from sdhc.readers.archives import ArchiveMember

SIDE = 224
"""Pixels a side: what the pretrained models were trained on."""
MAX_IMAGE_BYTES = 100 * 10**6
MAX_PIXELS = 120 * 10**6

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF")
IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"}


def images_among(files: Iterable[ArchiveMember]) -> list[ArchiveMember]:
    return [file for file in files if file.path.suffix.lower() in IMAGE_SUFFIXES]


def digest(file: ArchiveMember) -> str:
    """Names an image by its bytes, so that caches survive a move and notice an edit."""
    return hashlib.sha256(file.read(MAX_IMAGE_BYTES)).hexdigest()[:32]


def read_picture(file: ArchiveMember, side: int = SIDE, behind: str = "white") -> np.ndarray:
    """The middle square of an image as uint8 (side, side, 3), with the colour `behind` where it is transparent."""
    content = io.BytesIO(file.read(MAX_IMAGE_BYTES))
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(content, formats=_FORMATS)
        if opened.width * opened.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        opened.draft(None, (2 * side, 2 * side))
        image = _eight_bit(ImageOps.exif_transpose(opened)).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise InputError(f"{file.path} has more than {MAX_PIXELS // 10**6} megapixels. Scale it down.") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(
            f"{file.path} is damaged, or is not a {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]} image. "
            "Replace it or leave it out."
        ) from error
    square = ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC)
    background = Image.new("RGBA", square.size, behind)
    return np.array(Image.alpha_composite(background, square).convert("RGB"))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow clips deeper greys at 255, which would turn a scan or an X-ray white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, dtype=np.float64))
    white = 65535 if image.mode.startswith("I;16") else values.max() or 1
    return Image.fromarray((values / white * 255).clip(0, 255).round().astype(np.uint8))


def encode(picture: np.ndarray, kind: str = "PNG") -> bytes:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, kind)
    return content.getvalue()
