"""The pages whose data cannot be shipped."""

import importlib.util
import io
import zipfile

import numpy as np
import pytest

from sdhc.readers.images import encode


def test_sensors_opens_on_shipped_results_and_outlives_a_wrong_folder(headless, tmp_path):
    for view in ("folds", "maps", "waveforms"):
        page = headless(f"sensors?folder={tmp_path / 'nowhere'}&view={view}")
        assert "does not exist" in page.alerts and "Shipped results" in page.text
        assert page.traces(view)


def test_a_visitor_gets_the_shipped_photo_results_and_cannot_name_a_folder(headless, tmp_path):
    page = headless(f"photos?folder={tmp_path}", visitor=True)
    assert "ImageNet pre-training has seen these dogs" in page.text and "frozen ResNet-18" in page.text
    assert not page.app.text_input and not page.alerts


def test_an_uploaded_zip_of_images_has_its_missing_image_named(headless):
    if importlib.util.find_spec("transformers") is None:
        pytest.skip("the images extra is not installed")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("metadata.csv", "img_filename,y,place\nwren.png,0,0\n**gull**.png,1,1\n")
        archive.writestr("wren.png", encode(np.zeros((8, 8), np.uint8)))
    page = headless("your_data")
    page.upload("birds.zip", content.getvalue())
    assert "no image for row 3 of metadata.csv: '**gull**.png'" in page.alerts
    assert "**gull**" not in page.app.error[0].value, "a file's name must not be read as Markdown"
