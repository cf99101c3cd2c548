from playwright.sync_api import expect

import sdhc
from benchmarks.serving import settle
from sdhc.paths import ASSETS


def choose(page, target, nuisance):
    for label, column in (("Target (a1)", target), ("Nuisance (a2)", nuisance)):
        page.get_by_role("combobox", name=label).fill(column)
        page.get_by_role("option", name=column).click()
        settle(page)


def test_an_upload_is_previewed_audited_and_leaves_as_a_model(visit, tmp_path):
    page = visit("your_data")
    expect(page.get_by_role("heading", name="Hidden correlation")).to_be_visible()

    name = "![x](http://127.0.0.1:9/x.png)"
    file = tmp_path / "mine.csv"
    file.write_text("A title\n" + (ASSETS / "examples" / "pumps-uncorrelated.csv").read_text().replace("plant", name))
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("Skipped row 1: above the header.")).to_be_visible()
    choose(page, "condition", name)
    page.get_by_role("button", name="Run the audit").click()
    expect(page.get_by_text("Plain training is enough")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button").filter(has_text="Model").click()
    rows = sdhc.predict(download.value.path(), file)
    assert (rows["prediction"] == rows["condition"]).mean() > 0.75


def test_the_bins_and_the_window_work_at_both_ends(visit, tmp_path):
    rows = "".join(f"{'ab'[at // 1200]},{at // 20 % 60},{at * 7919 % 101}\n" for at in range(2400))
    (file := tmp_path / "signal.csv").write_text(f"state,heat,signal\n{rows}")
    page = visit("your_data", wait=False)
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("2,400 rows and 3 columns")).to_be_visible()
    choose(page, "state", "heat")
    page.get_by_text("Recordings and features").click()

    def enter(label, value):
        page.get_by_role("spinbutton", name=label).fill(str(value))
        page.keyboard.press("Enter")

    binned = page.get_by_text("was cut into the bins")
    enter("Bins of the nuisance", 50)
    expect(binned).to_contain_text("and 42 more")
    enter("Bins of the nuisance", 0)
    expect(binned).to_have_count(0)
    enter("Window length", 4)
    expect(page.get_by_text("Cut 600 windows of 4 rows")).to_be_visible()
    enter("Window length", 2**53 - 1)
    expect(page.get_by_role("alert")).to_contain_text("the longest run has 20")
