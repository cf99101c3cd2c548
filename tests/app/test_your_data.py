import re

from playwright.sync_api import expect

import sdhc
from benchmarks.serving import settle
from sdhc.paths import ASSETS


def choose(page, target, nuisance):
    for label, column in (("Target (a1)", target), ("Nuisance (a2)", nuisance)):
        page.get_by_role("combobox", name=label).fill(column)
        page.get_by_role("option", name=column).click()
        settle(page)


def test_an_upload_is_previewed_audited_and_leaves_as_a_model(open_in_tab, tmp_path):
    page = open_in_tab("your_data")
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


def test_a_decimal_mark_chosen_for_one_upload_does_not_carry_over_to_the_next(open_in_tab):
    open_in_tab("lesson")  # Drops any earlier upload.
    page = open_in_tab("your_data")
    decimal_mark = page.get_by_role("combobox", name="Decimal mark")

    def upload(name, row_count):
        content = "state;heat\n" + "".join(f"a;{row},125\n" for row in range(1, row_count + 1))
        page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
        )
        expect(page.get_by_text(f"{row_count} rows and 2 columns")).to_be_visible()
        settle(page)
        if not decimal_mark.is_visible():
            page.get_by_text("How the file is written").click()

    ambiguity = page.get_by_text("may have a decimal mark or a thousands separator")
    upload("first.csv", 30)
    expect(ambiguity).to_be_visible()
    point = page.get_by_role("option", name="Point: 1,234.5")
    for _ in range(10):  # The list closes if the sidebar is still moving.
        decimal_mark.click()
        page.wait_for_timeout(300)
        if point.is_visible():
            break
    point.click()
    expect(ambiguity).to_have_count(0)
    settle(page)
    upload("second.csv", 40)
    expect(ambiguity).to_be_visible()
    expect(decimal_mark).to_have_value("As the file shows")


def test_the_bins_and_the_window_work_at_both_ends(headless):
    rows = "".join(f"{'ab'[row // 1200]},{row // 20 % 60},{row * 7919 % 101}\n" for row in range(2400))
    page = headless("your_data")
    page.upload("signal.csv", f"state,heat,signal\n{rows}".encode())
    assert "2,400 rows and 3 columns" in page.text
    page.set("selectbox", "Target (a1)", "state")
    page.set("selectbox", "Nuisance (a2)", "heat")

    page.set("number_input", "Bins of the nuisance", 50)
    assert re.search("was cut into the bins.*and 42 more", page.text)
    page.set("number_input", "Bins of the nuisance", 0)
    assert "was cut into the bins" not in page.text
    page.set("number_input", "Window length", 4)
    assert "Cut 600 windows of 4 rows" in page.text
    page.set("number_input", "Window length", 2**53 - 1)
    assert "the longest run has 20" in page.alerts
