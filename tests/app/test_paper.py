from pathlib import Path

from playwright.sync_api import expect

from benchmarks.serving import settle
from sdhc.reports.results import table
from sdhc.reproduction.reproducing import shipped
from sdhc.reproduction.verdicts import findings


def test_the_page_shows_every_claim_and_each_table_beside_the_papers(open_in_tab):
    page = open_in_tab("paper")
    outcomes = shipped().outcomes
    claims = [one for outcome in outcomes for one in findings(outcome)]
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(len(claims))
    for row, claim in zip(rows.all_text_contents(), claims, strict=True):
        assert claim.verdict in row and claim.claim in row and claim.here in row

    page.get_by_test_id("stSidebar").get_by_text("Table 1: Baselines", exact=True).click()
    expect(page.get_by_text("Not from the paper").first).to_be_visible()
    settle(page)
    label, modes, score, _ = table(outcomes[0]).rows[-1]
    expect(rows.filter(has_text=modes.here).first).to_contain_text(f"{label.here}{modes.here}{score.here} (82.9)")

    with page.expect_download() as download:
        page.get_by_role("button", name="Whole report").click()
    assert outcomes[-1].caption in Path(download.value.path()).read_text("utf-8")
