import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from sdhc.data.photos import album
from sdhc.data.photos.album import open_album
from sdhc.data.tables.prepare import Roles
from sdhc.errors import InputError

pytestmark = pytest.mark.usefixtures("tiny_models")


@pytest.fixture
def birds(canine_source, tmp_path):
    """64 images with a table laid out as Waterbirds' is."""
    folder = shutil.copytree(canine_source / "dogs", tmp_path / "birds")
    paths = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*.png"))]
    rows = np.arange(len(paths))
    columns = {"img_id": rows, "img_filename": paths, "y": rows // 32, "split": rows % 3, "place": rows % 2}
    pd.DataFrame(columns).to_csv(folder / "metadata.csv", index=False)
    return folder


def rewrite(folder, change):
    change(pd.read_csv(folder / "metadata.csv")).to_csv(folder / "metadata.csv", index=False)


def test_a_zip_gives_its_folders_examples_and_only_the_images_are_features(birds):
    packed = shutil.make_archive(birds.parent / "packed", "zip", birds.parent, "birds")
    folder, zipped = (open_album(source).prepare(Roles("y", "place")) for source in (birds, packed))
    np.testing.assert_array_equal(folder.examples.x, zipped.examples.x)
    assert folder.examples.x.shape == (64, 512)
    assert list(folder.set_aside) == ["img_id", "img_filename", "split"]


def test_paths_written_on_windows_under_another_heading_find_the_same_images(birds):
    before = [file.path for file in open_album(birds).files]
    rewrite(birds, lambda t: t.assign(photo=".\\" + t.pop("img_filename").str.replace("/", "\\").str.upper()))
    assert [file.path for file in open_album(birds).files] == before


def test_images_that_the_table_does_not_list_are_counted(birds):
    rewrite(birds, lambda table: table[:-3])
    assert "Left out 3 of the 64 images" in open_album(birds).table.notes[-1]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "kelpie/3.png").unlink(), "no image for row .*'kelpie/3.png'"),
        (lambda folder: (folder / "kelpie/3.png").write_bytes(b"\x89PNG"), "kelpie/3.png is damaged"),
        (lambda folder: (folder / "metadata.csv").unlink(), "no table of labels"),
        (lambda folder: rewrite(folder, lambda t: t.drop(columns="img_filename")), "No column"),
        (lambda folder: rewrite(folder, lambda t: t.assign(img_filename=t.img_filename.str[-5:])), "several images"),
        (lambda folder: rewrite(folder, lambda t: t.replace("kelpie/3.png", "../birds/kelpie/3.png")), "no image"),
    ],
)
def test_what_is_wrong_with_a_folder_is_named(birds, spoil, message):
    spoil(birds)
    with pytest.raises(InputError, match=message):
        open_album(birds).prepare(Roles("y", "place"))


def test_too_many_images_are_refused_before_any_is_read(birds, monkeypatch):
    monkeypatch.setattr(album, "MAX_IMAGES", 63)
    with pytest.raises(InputError, match="limit is 63"):
        open_album(birds)


def test_without_the_extra_the_message_says_what_to_install(birds, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install .*\[images\]"):
        open_album(birds)
