"""The pages whose data cannot be shipped."""

import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from sdhc.readers.images import encode


def test_sensors_opens_on_shipped_results_and_outlives_a_wrong_folder(visit, tmp_path):
    page = visit(f"sensors?folder={tmp_path / 'nowhere'}")
    expect(page.get_by_text("does not exist")).to_be_visible()
    expect(page.get_by_text("Shipped results")).to_be_visible()
    expect(page.locator(".st-key-chart_folds .js-plotly-plot")).to_be_visible()
    for tab, chart in (("What each method learnt", "maps"), ("The modes found", "waveforms")):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(f".st-key-chart_{chart} .js-plotly-plot")).to_be_visible()


def test_a_visitor_gets_the_shipped_photo_results_and_cannot_name_a_folder(visit, tmp_path):
    page = visit(f"photos?folder={tmp_path}", visitor=True)
    expect(page.get_by_text("ImageNet pre-training has seen these dogs")).to_be_visible()
    expect(page.get_by_text("frozen ResNet-18")).to_be_visible()
    expect(page.get_by_placeholder("Path of a folder")).to_have_count(0)
    expect(page.get_by_text("has no folder dogs")).to_have_count(0)


def test_an_uploaded_zip_of_images_has_its_missing_image_named(visit, tmp_path):
    pytest.importorskip("transformers", reason="the images extra is not installed")
    with zipfile.ZipFile(tmp_path / "birds.zip", "w") as archive:
        archive.writestr("metadata.csv", "img_filename,y,place\nwren.png,0,0\n**gull**.png,1,1\n")
        archive.writestr("wren.png", encode(np.zeros((8, 8), np.uint8)))
    page = visit("your_data")
    page.locator("input[type=file]").set_input_files(tmp_path / "birds.zip")
    settle(page)
    expect(page.get_by_text("no image for row 3 of metadata.csv: '**gull**.png'")).to_be_visible()
