import re
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.serving import board, finished, link, settle, slider
from sdhc.data import toy
from sdhc.execution import store
from sdhc.runs.request import Request


def values(page, name="compare"):
    return board(page, name).locator(".value").all_inner_texts()


def picture(page, name="compare"):
    return board(page, name).locator("canvas").first.evaluate("canvas => canvas.toDataURL()")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def drag(page, canvas, start, end):
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    for (across, down), press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        press()


def test_it_opens_on_the_shipped_scores_and_can_be_scrubbed_and_exported(open_in_tab):
    page = open_in_tab()
    finished(page)
    runs = [store.shipped().find(config) for config in Request().configs()]
    assert values(page) == [f"{100 * run.scores[f'test{at}']:.1f}" for run in runs for at in (1, 2, 3)]
    expect(board(page).locator(".panel").last).to_contain_text(re.compile("Not from the paper.*Cell-wise", re.S))

    slider(page, "Training step").focus()
    expect(board(page)).to_have_attribute("data-replay", "true")
    last = picture(page)
    slider(page, "Training step").press("Home")
    assert picture(page) != last
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("button", name="Replay")).to_be_visible()
    assert picture(page) == last

    page.locator(".st-key-export_compare-accuracy").get_by_role("button").click()
    expect(page.get_by_text("sdhc compare --data toy")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Table (CSV)").click()
    assert pd.read_csv(download.value.path())["test3"].tolist() == pytest.approx([run.scores["test3"] for run in runs])
    with page.expect_download() as download:
        page.get_by_role("button", name="Figure (HTML)").click()
    assert "Test 3: reversed" in download.value.path().read_text("utf-8")
    page.keyboard.press("Escape")


def test_a_new_noise_level_retrains_and_its_link_gives_the_same_picture(open_in_tab, visit):
    page = open_in_tab("?methods=base,sd-hc")
    before, old = finished(page), values(page)
    canvas = board(page).locator("canvas").first.element_handle()
    slider(page, "Noise").press("ArrowRight")
    after = finished(page, unlike=before)
    expect(page.get_by_text(f"without the shortcut is {toy.limit(0.25):.1%}")).to_be_visible()
    assert values(page) != old
    assert canvas.evaluate("canvas => canvas.isConnected"), "a canvas that is mounted anew flickers"
    assert link(page) == {"methods": "base,sd-hc", "sigma": "0.25"}

    other = visit(f"?{urlsplit(page.url).query}", visitor=True)
    assert (finished(other), values(other), picture(other)) == (after, values(page), picture(page))

    page.bring_to_front()
    page.go_back()
    assert finished(page, unlike=after) == before
    page.go_forward()
    assert finished(page, unlike=before) == after


def test_settings_follow_to_another_page_and_a_new_data_set_resets_them(open_in_tab):
    page = open_in_tab("?sigma=0.25&methods=base&view=cells")
    page.get_by_role("link", name="Robustness").click()
    expect(page).to_have_url(re.compile(r"/robustness\?sigma=0.25&methods=base$"))
    page.get_by_role("combobox", name="Data set").click()
    page.get_by_role("option", name="CMNIST").click()
    expect(page).to_have_url(re.compile(r"\?data=cmnist$"))
    expect(slider(page, "Noise")).to_have_value("0.5")


def test_a_mangled_link_gets_a_message_in_plain_text(open_in_tab):
    page = open_in_tab("?sigma=nan&methods=base,![](http://127.0.0.1:1/x)&table=1,0/2&colr=red&view=x&cor_h=9")
    finished(page)
    alert = page.get_by_role("alert")
    for words in ("sigma=nan", "methods=base,![](http", "table=1,0/2", "colr=red", "view=x", "cor_h=9"):
        expect(alert).to_contain_text(words)
    assert link(page) == {}


def test_editing_the_table_moves_both_correlations(open_in_tab):
    page = open_in_tab("?view=table&methods=base&cor_h=0")
    before = finished(page)
    slider(page, "A1").press("End")
    finished(page, unlike=before)
    table = [[1, 0]] + [[0.5, 0.5]] * 5
    expected = [f"{measure(table):.3f}" for measure in (toy.TOY.correlation.attribute, toy.TOY.correlation.hidden)]
    expect(page.get_by_test_id("stMetricValue")).to_have_text(expected)
    assert Request(table=link(page)["table"]).table == tuple(map(tuple, table))


def test_moving_a_point_up_changes_bases_answer(open_in_tab):
    page = open_in_tab("?view=intervene&methods=base&x1=2&x2=-0.2")
    chance_of_a = board(page, "intervention").locator(".value").first
    expect(chance_of_a).to_have_text(re.compile(r"^[0-4]?\d%"))
    drag(page, board(page, "intervention").locator("canvas"), (0.42, 0.8), (0.42, 0.25))
    expect(chance_of_a).to_have_text(re.compile(r"^([6-9]\d|100)%"))


def test_digits_can_be_recoloured_and_picked_from_the_tsne(open_in_tab):
    page = open_in_tab("?data=cmnist&view=intervene")
    expect(board(page, "intervention")).to_contain_text("Flip rate")
    red = values(page, "intervention")[0]
    page.get_by_role("radio", name="blue").click()
    expect(board(page, "intervention").locator(".value").first).not_to_have_text(red)
    assert (int(red[:-1]) >= 50) != (int(values(page, "intervention")[0][:-1]) >= 50)

    open_tab(page, "t-SNE")
    expect(board(page, "maps")).to_contain_text("ARI")
    settle(page)
    drag(page, board(page, "maps").locator("canvas").first, (0.01, 0.01), (0.99, 0.99))
    expect(page.get_by_text("36 of the 500 rows that you picked")).to_be_visible()
    expect(page.locator(".st-key-view img")).to_have_count(36)
    for tab, words in (("Modes found", "even #2: "), ("Cells", "for each mode"), ("Losses", "training losses")):
        open_tab(page, tab)
        expect(page.get_by_text(words)).to_be_visible()
