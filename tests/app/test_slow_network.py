"""No move is lost and none is made up, however late the messages between browser and server come."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.serving import PATIENCE_MS, go_without_loading, link, settle, slider
from sdhc.runs import checkpoint

TABLE = "?view=table&methods=base&cor_h=0"


class SlowLine:
    """A page's WebSocket, which can hold back what goes `up` to the server or `down` to the browser."""

    def __init__(self, page):
        self.page = page
        self.way = None
        self.held = []
        self.waiting = []
        page.route_web_socket("**/_stcore/stream", self.connect)

    def connect(self, browser):
        server = browser.connect_to_server()
        self.send = {"up": server.send, "down": browser.send}
        browser.on_message(lambda message: self.carry("up", message))
        server.on_message(lambda message: self.carry("down", message))

    def carry(self, way, message):
        if way == "down" and self.waiting and ForwardMsg.FromString(message).HasField("delta"):
            self.send["up"](self.waiting.pop())
        (self.held.append if way == self.way else self.send[way])(message)

    def move(self, act):
        """Act, and wait until the held messages have the request, or the whole answer."""
        before = len(self.held)
        act()
        for _ in range(PATIENCE_MS // 50):
            self.page.wait_for_timeout(50)
            if any(self.way == "up" or ends_a_run(message) for message in self.held[before:]):
                return
        raise AssertionError("Nothing came.")

    def press(self, label, key):
        self.move(lambda: slider(self.page, label).press(key))

    def release(self):
        way, held, self.way, self.held = self.way, self.held, None, []
        for message in held:
            self.send[way](message)

    def cut_short(self, button, tab):
        """Click a button, and then a tab whose message arrives as soon as the button's run begins to draw."""
        self.way = "up"
        self.move(self.page.get_by_role("button", name=button).click)
        self.move(self.page.get_by_role("tab", name=tab).click)
        self.waiting = [self.held.pop()]
        self.release()
        expect(self.page).to_have_url(re.compile(f"view={tab.lower()}"))
        settle(self.page)

    def final_link(self):
        """The link once every earlier message has been dealt with, which one more move shows."""
        self.release()
        slider(self.page, "Seeds").press("ArrowRight")
        expect(self.page).to_have_url(re.compile("seeds=2"))
        settle(self.page)
        return {name: value for name, value in link(self.page).items() if name not in ("seeds", "methods")}


@pytest.fixture(scope="module")
def slow_line(context, server):
    with context.new_page() as page:
        line = SlowLine(page)
        page.goto(f"{server.url}/lesson")
        yield line


@pytest.fixture
def open_on_line(slow_line, no_faults):
    def open_page(path):
        slow_line.release()
        slow_line.page.bring_to_front()
        go_without_loading(slow_line.page, path)
        return slow_line

    return open_page


def ends_a_run(message):
    parsed = ForwardMsg.FromString(message)
    return parsed.HasField("script_finished") and parsed.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY


def table(*first):
    return "/".join(f"{p},{1 - p}" for p in [*first, *[0.5] * 6][:6])


def test_a_slider_that_has_yet_to_follow_the_table_does_not_undo_the_edit(open_on_line):
    line = open_on_line(TABLE)
    line.way = "down"
    line.press("A1", "End")
    line.press("Noise", "Home")
    assert line.final_link() == {"view": "table", "table": table(1.0), "sigma": "0.0"}
    expect(slider(line.page, "Hidden correlation")).to_have_value("0.09")


def test_a_slider_that_has_followed_the_table_can_go_back_to_where_it_was(open_in_tab):
    page = open_in_tab(TABLE)
    slider(page, "A1").press("End")
    expect(slider(page, "Hidden correlation")).to_have_value("0.09")
    slider(page, "Hidden correlation").press("Home")
    expect(slider(page, "A1")).to_have_value("0.5")
    assert link(page) == {"view": "table", "methods": "base", "cor_h": "0.0"}


def test_a_slider_moved_off_a_table_and_back_gives_the_value_that_it_shows(open_on_line):
    line = open_on_line(f"?methods=base&table={table(1.0)}")
    line.way = "up"
    line.press("Hidden correlation", "ArrowRight")
    line.press("Hidden correlation", "ArrowLeft")
    line.final_link()
    expect(slider(line.page, "Hidden correlation")).to_have_value("0.09")


@pytest.mark.parametrize("arriving", [lambda held: held[-1:], lambda held: held * 20], ids=["as one", "in a burst"])
def test_moves_that_arrive_together_all_count(open_on_line, arriving):
    line = open_on_line(TABLE)
    line.way = "up"
    line.press("A1", "End")
    line.press("A2", "Home")
    line.move(line.page.get_by_role("tab", name="Cells").click)
    line.held = sorted(arriving(line.held), key=line.held.index)
    assert line.final_link() == {"view": "cells", "table": table(1.0, 0.0)}


def test_runs_are_trained_and_saved_though_the_next_click_cuts_the_page_short(open_on_line, host_runs):
    line = open_on_line("?methods=base,a-cmi&seed=3&seeds=2")
    line.cut_short("Save to Models", "Cells")
    saved = [checkpoint.load(path).config for path in host_runs.files()]
    assert sorted((one.method, one.seed) for one in saved) == [("a-cmi", 3), ("a-cmi", 4), ("base", 3), ("base", 4)]


def test_a_late_answer_relies_on_nothing_that_the_browser_has_dropped_by_then(open_on_line):
    line = open_on_line("?methods=base&view=table")
    line.way = "down"
    for rows in ("Training", "Test 1", "Test 2", "Test 3"):
        line.move(line.page.get_by_role("radio", name=rows).click)
    assert line.final_link() == {"view": "table"}


def test_a_slider_keeps_the_focus_while_it_is_stepped(open_in_tab):
    page = open_in_tab(TABLE)
    for label, shown in (("A1", ["0.51", "0.52", "0.53"]), ("Noise", ["0.25", "0.3", "0.35"])):
        slider(page, label).focus()
        for value in shown:
            page.keyboard.press("ArrowRight")
            expect(page).to_have_url(re.compile(f"={value}"))
            settle(page)
