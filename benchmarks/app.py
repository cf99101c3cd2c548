"""How quickly the app answers in a real browser, on a warm server: `python -m benchmarks.app`."""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.serving import PATIENCE_MS, Server, chromium, finished, settle, slider
from sdhc.paths import APP

REPEATS = 5
# The clock runs in the page, from the key press to the change of the board, so Playwright's own delays stay out.
WATCH = """() => { window.timing = new Promise(resolve => {
    const board = document.querySelector(".st-key-board_compare .board"), old = board.dataset.identity;
    let pressed, first;
    addEventListener("keydown", () => pressed = performance.now(), {once: true, capture: true});
    new MutationObserver((_, observer) => {
        if (board.dataset.identity === old) return;
        const seconds = (performance.now() - pressed) / 1000;
        if (+board.dataset.fields) first ??= seconds;
        if (board.dataset.finished === "true") observer.disconnect(), resolve([first, seconds]);
    }).observe(board, {attributes: true});
}); }"""
DRAWN = """() => [...document.querySelectorAll('[class*="st-key-board_"], [data-testid="stPlotlyChart"]')]
    .every(place => place.querySelector("[data-identity], .main-svg"))"""


def report(name: str, seconds: list[float], target: float) -> None:
    median = statistics.median(seconds)
    verdict = "met" if median <= target else "MISSED"
    print(f"{name:38} median {median:5.2f} s, worst {max(seconds):5.2f} s, target {target:g} s: {verdict}", flush=True)


def open_page(page: Page, url: str) -> float:
    """From asking for the page until it has run, nothing is loading or training, and every chart is drawn."""
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(url, wait_until="commit")
    settle(page)
    page.wait_for_function(DRAWN, timeout=PATIENCE_MS)
    return time.perf_counter() - started


def nudge(page: Page, key: str) -> list[float]:
    settle(page)
    time.sleep(1)
    page.evaluate(WATCH)
    slider(page, "Hidden correlation").press(key)
    return list(page.evaluate("window.timing"))


def sweep(page: Page, url: str) -> float:
    page.goto(url)
    page.get_by_role("button", name="Train").click()
    started = time.perf_counter()
    page.locator(".st-key-chart_counts").wait_for()
    settle(page)
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(PATIENCE_MS)
        print(f"First page after the server starts: {open_page(page, server.host_link):.1f} s")
        page.goto(f"{server.url}/?seed=100&seeds=4")
        finished(page)
        names = sorted(script.stem for script in (APP.parent / "views").glob("*.py") if script.stem != "compare")
        for path in ["", "?data=cmnist", *names]:
            _, *seconds = (open_page(page, f"{server.url}/{path}") for _ in range(REPEATS + 1))
            report(f"Open /{path}", seconds, 2)
        open_page(page, server.url)
        first, last = zip(*(nudge(page, "ArrowLeft") for _ in range(REPEATS)), strict=True)
        report("New toy setting: first boundary", list(first), 0.7)
        report("New toy setting: finished", list(last), 3)
        report("A setting seen before", [nudge(page, "ArrowRight")[1] for _ in range(REPEATS)], 0.5)
        sweeps = [sweep(page, f"{server.url}/modes?sigma={sigma}") for sigma in (0.15, 0.25, 0.35)]
        report("Mode counts 1-10 and auto, 3 seeds", sweeps, 10)


if __name__ == "__main__":
    main()
