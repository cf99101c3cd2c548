import numpy as np
import pytest
from PIL import Image

from sdhc.errors import InputError
from sdhc.readers import images
from sdhc.readers.archives import members

UPRIGHT = np.repeat(np.linspace(0, 255, 64).astype(np.uint8)[:, None], 64, axis=1)


def read(folder):
    return images.read_picture(next(members(folder)), 64).astype(int)


def sideways_with_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(UPRIGHT)).save(path / "a.jpg", exif=exif)


SAVED = {
    "grey": lambda path: Image.fromarray(UPRIGHT).save(path / "a.png"),
    "RGBA": lambda path: Image.fromarray(UPRIGHT).convert("RGBA").save(path / "a.png"),
    "palette": lambda path: Image.fromarray(UPRIGHT).convert("P").save(path / "a.gif"),
    "CMYK": lambda path: Image.fromarray(UPRIGHT).convert("CMYK").save(path / "a.JPG"),
    "16-bit": lambda path: Image.fromarray(UPRIGHT.astype(np.uint16) * 257).save(path / "a.png"),
    "float": lambda path: Image.fromarray(UPRIGHT / np.float32(255)).save(path / "a.tif"),
    "large and wide": lambda path: Image.fromarray(UPRIGHT).resize((1500, 640)).save(path / "a.jpg"),
    "wrong suffix": lambda path: Image.fromarray(UPRIGHT).save(path / "a.jpg", "PNG"),
    "EXIF-rotated": sideways_with_exif,
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_picture_reads_the_same_however_it_was_saved(tmp_path, kind):
    SAVED[kind](tmp_path)
    assert abs(read(tmp_path) - UPRIGHT[..., None]).max() <= 4


def test_what_is_transparent_is_white_whatever_colour_it_hides(tmp_path):
    Image.new("RGBA", (9, 9), (200, 0, 0, 0)).save(tmp_path / "a.png")
    assert (read(tmp_path) == 255).all()


@pytest.mark.parametrize("kept", [0, 20, 400])
def test_a_damaged_image_is_named(tmp_path, kept):
    (tmp_path / "rex.jpg").write_bytes(images.encode(UPRIGHT, "JPEG")[:kept])
    with pytest.raises(InputError, match=r"rex\.jpg is damaged"):
        read(tmp_path)


def test_an_enormous_image_is_refused_from_its_header(tmp_path):
    Image.new("1", (11_000, 11_000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="120 megapixels"):
        read(tmp_path)
