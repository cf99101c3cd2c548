from playwright.sync_api import expect

import sdhc
from benchmarks.serving import settle
from sdhc.paths import ASSETS


def test_an_upload_is_previewed_audited_and_leaves_as_a_model(visit, tmp_path):
    page = visit("your_data")
    expect(page.get_by_role("heading", name="Hidden correlation")).to_be_visible()

    name = "![x](http://127.0.0.1:9/x.png)"
    file = tmp_path / "mine.csv"
    file.write_text("A title\n" + (ASSETS / "examples" / "pumps-uncorrelated.csv").read_text().replace("plant", name))
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Skipped row 1: above the header.")).to_be_visible()
    for label, column in (("Target (a1)", "condition"), ("Nuisance (a2)", name)):
        page.get_by_role("combobox", name=label).fill(column)
        page.get_by_role("option", name=column).click()
        settle(page)
    page.get_by_role("button", name="Run the audit").click()
    expect(page.get_by_text("Plain training is enough")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button").filter(has_text="Model").click()
    rows = sdhc.predict(download.value.path(), file)
    assert (rows["prediction"] == rows["condition"]).mean() > 0.75
