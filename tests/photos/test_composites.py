import shutil

import numpy as np
import pytest
from PIL import Image

from sdhc import cache
from sdhc.data.photos.composites import BREEDS, collect_photos, compose
from sdhc.data.photos.features import frozen_features
from sdhc.data.photos.masks import cut_masks, read_mask, ready_masks
from sdhc.data.photos.pretrained import RESNET, load_pretrained
from sdhc.errors import InputError
from sdhc.readers.archives import members
from sdhc.readers.images import digest, read_picture


@pytest.fixture
def source(canine_source, tmp_path):
    """A copy that a test may spoil."""
    return shutil.copytree(canine_source, tmp_path / "source")


@pytest.fixture
def dogs(canine_source, tmp_path, monkeypatch):
    """A few dogs, and an empty cache."""
    monkeypatch.setenv("SDHC_HOME", str(tmp_path))
    return list(members(canine_source / "dogs"))[::6]


def killed_at(count):
    def report(progress):
        if f": {count} of" in progress.activity:
            raise KeyboardInterrupt

    return report


def test_a_dog_keeps_its_pixels_and_stands_on_a_background_of_the_right_kind_from_its_own_split(canine_source):
    made = compose(canine_source, "ready")
    assert (made.places.split[made.background] == made.dogs.split[:, None]).all()
    assert (made.places.kind[made.background] == [0, 1]).all()
    outdoors = made.picture(3, 1, side=64)
    assert (outdoors[32, 32] == read_picture(made.dogs.files[3], 64)[32, 32]).all()
    assert (outdoors[0, 0] == read_picture(made.places.files[made.background[3, 1]], 64)[0, 0]).all()


def test_near_copies_share_a_split_and_a_picture_filed_under_two_breeds_is_set_aside(source):
    for path in list((source / "dogs" / "briard").iterdir()):
        Image.open(path).save(path.with_suffix(".jpg"), quality=70)
    for breed in ("kelpie", "briard"):
        Image.new("RGB", (9, 9), "grey").save(source / "dogs" / breed / "placeholder.png")
    photos = collect_photos(source / "dogs", BREEDS)
    split = {str(file.path): value for file, value in zip(photos.files, photos.split, strict=True)}
    assert [split[f"briard/{i}.jpg"] for i in range(8)] == [split[f"briard/{i}.png"] for i in range(8)]
    assert sorted(photos.set_aside) == ["briard/placeholder.png", "kelpie/placeholder.png"]
    assert len(split) == 72


def test_a_zip_is_split_as_its_folder_is(source):
    packed = shutil.make_archive(source / "packed", "zip", source, "dogs")
    collections = [collect_photos(path, BREEDS) for path in (source / "dogs", source / packed)]
    folder, zipped = (dict(zip(map(digest, photos.files), photos.split, strict=True)) for photos in collections)
    assert folder == zipped


@pytest.mark.parametrize(
    ("removed", "message"),
    [("dogs/kelpie", "named kelpie"), ("backgrounds", "backgrounds.zip"), ("masks/briard", "no mask for briard/")],
)
def test_a_missing_part_is_named(source, removed, message):
    shutil.rmtree(source / removed)
    with pytest.raises(InputError, match=message):
        compose(source, "ready")


def test_a_mask_of_zeros_and_ones_means_what_one_of_black_and_white_does(tmp_path):
    Image.fromarray(np.eye(8, dtype=np.uint8)).save(tmp_path / "mask.png")
    np.testing.assert_array_equal(read_mask(next(members(tmp_path)), 8)[..., 0], np.eye(8))


def test_the_light_cutter_finds_the_subject_and_resumes_after_a_kill(tiny_models, dogs, canine_source):
    with pytest.raises(KeyboardInterrupt):
        cut_masks(dogs, "dino", killed_at(4))
    heard = []
    masks = cut_masks(dogs, "dino", lambda progress: heard.append(round(progress.share * len(dogs))))
    assert heard == list(range(4, len(dogs)))
    found, true = (
        np.array([read_mask(mask, 64) > 0.5 for mask in files])
        for files in (masks, ready_masks(dogs, canine_source / "masks"))
    )
    assert (found & true).sum() / (found | true).sum() > 0.85


def test_sam_makes_its_own_masks(tiny_models, dogs):
    sam, dino = (cut_masks(dogs[:2], maker) for maker in ("sam", "dino"))
    assert set(np.unique(read_mask(sam[0], 224))) <= {0, 1}
    assert digest(sam[0]) != digest(dino[0])


def test_features_resume_and_only_changed_batches_are_drawn_again(tiny_models, dogs):
    drawn = []

    def picture(row):
        drawn.append(row)
        return np.full((32, 32, 3), row * 6, dtype=np.uint8)

    keys = [str(row) for row in range(40)]
    with pytest.raises(KeyboardInterrupt):
        frozen_features(keys, picture, killed_at(32))
    features = frozen_features(keys, picture)
    assert drawn == list(range(40))
    assert len(np.unique(features, axis=0)) == 40
    np.testing.assert_array_equal(frozen_features([*keys[:-1], "edited"], picture), features)
    assert drawn[40:] == list(range(32, 40))


def test_a_model_that_cannot_be_had_is_named(model_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SDHC_MODELS", str(tmp_path))
    with pytest.raises(InputError, match=RESNET):
        load_pretrained(RESNET)


@pytest.mark.parametrize("left", [0, 200])
def test_cut_off_features_are_computed_again(tiny_models, dogs, tmp_path, left):
    def features():
        return frozen_features(list("abcdefghijklmnopqrst"), lambda row: read_picture(dogs[row % 2]))

    whole, (file,) = features(), cache.folder().rglob("*.val")
    file.write_bytes(file.read_bytes()[:left])
    np.testing.assert_array_equal(features(), whole)
