"""Compare's controls and views, without a browser."""

import pytest

import sdhc
from sdhc import cache

SLIDERS = ("Hidden correlation", "Noise", "Mode-loss weight", "Share of true mode labels", "Seeds")


@pytest.mark.parametrize(
    ("end", "link"),
    [
        ("min", {"cor_h": "0.0", "sigma": "0.0", "modes": "1", "mode_weight": "0.0"}),
        (
            "max",
            {
                "cor_h": "0.41",
                "sigma": "1.0",
                "modes": "auto",
                "mode_weight": "2.0",
                "mode_labels": "1.0",
                "seeds": "10",
            },
        ),
    ],
)
def test_every_slider_works_at_its_end(headless, end, link):
    page = headless("?methods=sd-hc&view=modes&set=steps=20")
    for label in SLIDERS:
        slider = page.widget("slider", label)
        slider.set_value(type(slider.value)(getattr(slider, end)))
    counts = page.widget("select_slider", "Modes in each class")
    counts.set_value(counts.options[0] if end == "min" else counts.options[-1])
    page.run()
    page.click("Train")
    assert "merely follow" in page.finish().text
    assert page.link == {"methods": "sd-hc", "view": "modes", "set": "steps=20", **link}
    assert not page.alerts


def test_the_intervention_sliders_work_at_both_ends(headless):
    page = headless("?methods=base&view=intervene")
    for end, point in (("min", [-4.0, -4.0]), ("max", [9.0, 5.0])):
        for label in ("Place (x1)", "Height (x2)"):
            page.set("slider", label, getattr(page.widget("slider", label), end))
        assert page.board("intervention")["probe"] == [float(page.link[name]) for name in ("x1", "x2")] == point
        assert not page.alerts


def test_the_first_seed_works_at_both_ends(headless):
    page = headless("?methods=base&seed=7")
    box = page.widget("number_input", "First seed")
    assert (box.min, box.max) == (0, 10**6)
    for seed in (10**6, 0):
        page.set("number_input", "First seed", seed)
        assert page.finish().board()["finished"]
        assert f"Panels draw seed {seed}," in page.text and not page.alerts


def test_the_test_item_works_at_both_ends(headless):
    page = headless("?data=cmnist&methods=base&view=intervene&item=7")
    box = page.widget("number_input", "Test item")
    assert (box.min, box.max) == (0, 5999)
    for item in (5999, 0):
        page.set("number_input", "Test item", item)
        assert page.board("intervention")["identity"] == f"{item} 0" and not page.alerts


def test_data_of_another_kind_waits_for_its_button_and_then_fills_every_view(headless):
    settings = "?data=toy4&methods=base,sd-hc&set=steps=20&discovery=inputs"
    page = headless(f"{settings}&view=tsne&colour=found")
    page.click("Train 2 runs")
    base, sd_hc = page.finish().board("maps")["panels"]
    assert base["empty"] and sd_hc["points"]
    for view, words in (("modes", "merely follow"), ("cells", "for each mode"), ("accuracy", "stay level")):
        assert words in headless(f"{settings}&view={view}").text


def test_runs_that_the_store_has_lost_can_be_trained_again(headless):
    page = headless("?methods=base&set=steps=21")
    page.click("Train 1 run")
    assert page.finish().board()["finished"]
    cache.clear()
    page.run()
    assert page.widget("button", "Train 1 run")


def test_a_set_that_needs_files_asks_for_them(headless, tmp_path):
    page = headless("?data=uci-har")
    assert "Name its folder" in page.text
    page.set("text_input", "Source", str(tmp_path / "nowhere"))
    assert "nowhere" in page.alerts
    assert headless("?data=cfashion&source=download").widget("button", "Download the files")


def test_a_closed_form_method_says_why_it_has_no_losses(headless):
    sdhc.compare(methods="kernel")  # The page then finds it in the store.
    assert "no training losses" in headless("?methods=kernel&view=losses").text
