import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sdhc
from sdhc.data.photos import album
from sdhc.data.photos.album import open_album
from sdhc.data.tables.roles import Roles
from sdhc.errors import InputError
from sdhc.paths import ASSETS
from sdhc.readers.archives import Upload
from sdhc.reports.audit import audit_report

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
    packed = Path(shutil.make_archive(birds.parent / "packed", "zip", birds.parent, "birds"))
    folder, zipped = (open_album(source).prepare(Roles("y", "place")) for source in (birds, packed))
    np.testing.assert_array_equal(folder.examples.x, zipped.examples.x)
    assert folder.examples.x.shape == (64, 512)
    assert list(folder.set_aside) == ["img_id", "img_filename"]
    assert folder.examples.split.tolist() == (np.arange(64) % 3).tolist()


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


def test_an_upload_leaves_nothing_in_the_cache(birds, tmp_path, monkeypatch):
    packed = Path(shutil.make_archive(tmp_path / "packed", "zip", birds))
    monkeypatch.setenv("SDHC_HOME", str(tmp_path / "home"))
    assert len(open_album(Upload("birds.zip", packed.read_bytes())).with_features()) == 64
    assert not (tmp_path / "home").exists()
    open_album(packed).with_features()
    assert (tmp_path / "home").exists(), "the same zip, named by its path, is cached there"


def test_an_audit_of_images_shows_its_modes_and_its_model_predicts_for_unlabelled_ones(birds):
    audit = sdhc.audit(birds, "y", "place")
    assert list(audit.to_pandas()) == ["img_id", "img_filename", "y", "split", "place", "mode"]
    assert audit_report(audit).count('alt="Images of this mode"') == len(audit.mode_table)
    (birds / "metadata.csv").unlink()
    rows = sdhc.predict(audit.model, birds).set_index("img_filename")
    assert list(rows["prediction"]) == list(audit.classifier.predict(audit.examples.x))
    alone = sdhc.predict(audit.model, birds / "kelpie" / "3.png")
    assert alone["probability"].item() == pytest.approx(rows.loc["kelpie/3.png", "probability"], abs=1e-2)
    with pytest.raises(InputError, match="trained on images"):
        sdhc.predict(audit.model, ASSETS / "examples" / "pumps.csv")


def test_an_image_model_stored_in_format_1_still_reads_images(birds):
    rows = sdhc.predict(Path(__file__).parents[1] / "fixtures" / "format-1" / "images.safetensors", birds)
    assert len(rows) == 64 and set(rows["prediction"]) <= {"pet", "working"}
