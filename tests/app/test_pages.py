"""The main action of Lesson, Modes and Robustness."""

import numpy as np
from playwright.sync_api import expect

from benchmarks.serving import settle, slider
from sdhc.execution import store
from sdhc.runs.request import Request


def plotted(page, chart):
    """The points of each named line."""
    plot = page.locator(f".st-key-chart_{chart} .js-plotly-plot")
    plot.locator(".main-svg").first.wait_for()
    return plot.evaluate("plot => Object.fromEntries(plot.data.map(trace => [trace.name, Array.from(trace.x)]))")


def test_the_lesson_holds_back_each_answer_and_takes_its_figures_from_the_runs(visit):
    page = visit("lesson")
    base = np.mean(
        [store.find_run(config).scores["test3"] for config in Request(methods="base", seeds=range(5)).configs()]
    )
    steps = [
        ("Hardly at all", "Right. Class A is high"),
        ("No, the classes", "The answer is “Yes, for some modes”"),
        ("Over 10 points", f"It scores {base:.1%} on test 3"),
        ("Within 2 points", f"and BASE {base:.1%}"),
        ("Its mode", "Right. Holding the mode"),
        ("A-CMI", "Points lost from test 1 to test 3"),
    ]
    for answer, reveal in steps:
        option = page.get_by_role("radiogroup").get_by_text(answer)
        expect(option).to_be_visible()
        settle(page)
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        option.click()
        expect(page.get_by_text(reveal)).to_be_visible()
        if answer != "A-CMI":
            page.get_by_role("button", name="Next").click()


def test_the_lessons_answer_follows_its_slider(visit):
    page = visit("lesson?step=3&lean=0")
    page.get_by_text("Under 2 points").click()
    expect(page.get_by_text("Right. It scores")).to_be_visible()
    slider(page, "Hidden correlation").press("End")
    expect(page.get_by_text("The answer is “Over 10 points”")).to_be_visible()


def test_modes_opens_on_results_in_every_view(visit):
    page = visit("modes")
    expect(page.get_by_text("discovery chooses 3 in each class")).to_be_visible()
    assert plotted(page, "counts")["Test 3: reversed"] == plotted(page, "bic")["A"] == list(range(1, 11))
    page.get_by_role("tab", name="Inside one count").click()
    for key, modes in (("End", 20), ("Home", 2)):
        slider(page, "Modes in each class").press(key)
        expect(page.locator(".st-key-chart_following .heatmap-label text")).not_to_have_count(0)
        page.wait_for_function(
            f"document.querySelector('.st-key-chart_following .js-plotly-plot')?.data?.[0].y.length == {modes}"
        )
    for tab, chart in (("Discoveries", "agreement"), ("A few labels", "labels")):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(f".st-key-chart_{chart}")).to_be_visible()
        expect(page.get_by_role("button", name="Train")).to_have_count(0)


def test_one_click_trains_every_mode_count(visit):
    page = visit("modes?sigma=0.15&seeds=1")
    page.get_by_role("button", name="Train 11 runs").click()
    assert plotted(page, "counts-clustering")["ARI"] == plotted(page, "elbow")["B"] == list(range(1, 11))


def test_robustness_opens_on_results_and_trains_what_is_missing(visit):
    page = visit("robustness?view=sigma")
    expect(page.get_by_text("105 of 105 runs are in")).to_be_visible()
    page = visit("robustness?view=sigma&methods=base,balanced&seeds=1")
    assert set(plotted(page, "robustness")) == {"BASE", "Limit"}
    page.get_by_role("button", name="Train 7 runs").click()
    expect(page.get_by_text("14 of 14 runs are in")).to_be_visible()
