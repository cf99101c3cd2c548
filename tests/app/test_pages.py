"""The main action of Modes and Robustness."""

import base64

import numpy as np

COUNTS = list(range(1, 11))


def plotted(page, chart):
    """The x values of each named line."""
    return {trace.get("name"): as_list(trace["x"]) for trace in page.traces(chart)}


def as_list(values):
    if isinstance(values, dict):
        return np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]).tolist()
    return values


def test_modes_opens_on_results_in_every_view(headless):
    page = headless("modes")
    assert "discovery chooses **3** in each class" in page.text
    assert plotted(page, "counts")["Test 3: reversed"] == plotted(page, "bic")["A"] == COUNTS
    page = headless("modes?view=clusters")
    for end, modes in (("max", 20), ("min", 2)):
        slider = page.widget("slider", "Modes in each class")
        page.set("slider", slider.label, int(getattr(slider, end)))
        assert len(page.traces("following")[0]["y"]) == modes
    for view, chart in (("discovery", "agreement"), ("labels", "labels")):
        page = headless(f"modes?view={view}")
        assert page.traces(chart) and not page.app.button


def test_one_click_trains_every_mode_count(headless):
    page = headless("modes?sigma=0.15&seeds=1&set=steps=20")
    page.click("Train 11 runs")
    page.finish()
    assert plotted(page, "counts-clustering")["ARI"] == plotted(page, "elbow")["B"] == COUNTS


def test_robustness_opens_on_results_and_trains_what_is_missing(headless):
    assert "105 of 105 runs are in" in headless("robustness?view=sigma").text
    page = headless("robustness?view=sigma&methods=base,balanced&seeds=1")
    assert set(plotted(page, "robustness")) == {"BASE", "Limit"}
    page.click("Train 7 runs")
    assert "14 of 14 runs are in" in page.finish().text
