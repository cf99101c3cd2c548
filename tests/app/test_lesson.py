import numpy as np
from playwright.sync_api import expect

from benchmarks.serving import link, settle
from sdhc.execution import store
from sdhc.runs.request import Request


def answer(page, words):
    options = page.widget("radio", "Your answer").options
    page.set("radio", "Your answer", next(place for place, option in enumerate(options) if words in option))


def test_the_lesson_holds_back_each_answer_and_takes_its_figures_from_the_runs(headless):
    page = headless("lesson")
    configs = Request(methods="base", seeds=range(5)).configs()
    base = np.mean([store.find_run(config).scores["test3"] for config in configs])
    steps = [
        ("Hardly at all", "Right. Class A is high"),
        ("No, the classes", "The answer is “Yes, for some modes”"),
        ("Over 10 points", f"It scores **{base:.1%}** on test 3"),
        ("Within 2 points", f"and BASE {base:.1%}"),
        ("Its mode", "Right. Holding the mode"),
        ("CMI", "Points lost from test 1 to test 3"),
    ]
    for number, (choice, explanation) in enumerate(steps, 1):
        assert not page.app.success and not page.app.info
        answer(page, choice)
        assert explanation in page.text
        if number < len(steps):
            page.click("Next")


def test_the_lessons_answer_follows_its_slider(headless):
    page = headless("lesson?step=3&lean=0").finish()
    answer(page, "Under 2 points")
    assert "Right. It scores" in page.text
    page.set("slider", "Hidden correlation", page.widget("slider", "Hidden correlation").max)
    assert "The answer is “Over 10 points”" in page.finish().text


def test_a_double_click_on_next_goes_one_step_and_answers_nothing(open_in_tab):
    page = open_in_tab("lesson")
    page.locator(".st-key-next_1 button").dblclick()
    expect(page.locator(".st-key-next_2")).to_be_visible()
    settle(page)
    assert link(page) == {"step": "2"}

    # The second click of a slow double click lands on whatever the new step has put there.
    for target in (page.locator(".st-key-next_2 button"), page.get_by_text("Yes, for some modes")):
        target.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    page.wait_for_timeout(300)  # Time for a wrong click to take effect.
    page.locator(".st-key-next_2 button").click()
    expect(page.get_by_text("BASE takes the shortcut")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("radio", name="Yes, for some modes")).not_to_be_checked()
    page.get_by_text("Yes, for some modes").click()
    expect(page.get_by_text("Right. The modes are high")).to_be_visible()
