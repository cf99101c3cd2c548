"""Every feature through Python, the command and the app, small and ten times as large: `python -m benchmarks.matrix`.

No setting here was used for tuning. Python's times are from a warm process, and the command's include its start.
Memory is the peak of the process, or the server, with its workers.
"""

import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import Page

import sdhc
from benchmarks.measuring import run_command, timed
from benchmarks.serving import PATIENCE_MS, Server, chromium, finished, settle
from sdhc import cache
from sdhc.data.tables.synthetic import population
from sdhc.readers.images import encode
from sdhc_ui.page_data.sweeps import AXES

Action = Callable[[], object]
AppSetup = Callable[[Page, str], Action]
"""Opens a page under the app's URL, and returns the action to time."""


@dataclass(frozen=True)
class Case:
    """One piece of work, as each interface does it."""

    name: str
    python: Action
    command: list[str]
    app: AppSetup | None = None


def press(page: Page, button: str, wait: Action) -> None:
    page.get_by_role("button", name=button).first.click()
    wait()


def trains_on_click(link: str, done: Callable[[Page], object] = finished) -> AppSetup:
    def app(page: Page, url: str) -> Action:
        page.goto(f"{url}/{link}")
        settle(page)
        return partial(press, page, "Train", lambda: done(page))

    return app


def trains_on_opening(link: str) -> AppSetup:
    def open_and_wait(page: Page, url: str) -> None:
        page.goto(url + link)
        finished(page)

    return lambda page, url: partial(open_and_wait, page, url)


def comparison_case(name: str, seed_count: int, steps: int | None = None, **settings: Any) -> Case:
    """`name` may hold {} for the number of runs."""
    first_seed = 50 * seed_count
    query = {**settings, "seed": first_seed, "seeds": seed_count}
    options = {}
    if steps:
        options["steps"] = steps
        query["set"] = f"steps={steps}"
    request = sdhc.Request(**settings, seeds=range(first_seed, first_seed + seed_count), options=options)
    link = f"?{urlencode(query)}"
    _, *command = request.command().split()
    return Case(
        name=name.format(len(request.configs())),
        python=partial(sdhc.compare, cache=False, **request.changed()),
        command=[*command, "--no-cache"],
        app=trains_on_opening(link) if request.data == "toy" else trains_on_click(link),
    )


def sensor_case(folder: Path, windows: int) -> Case:
    """Noisy sine waves in UCI-HAR's layout, whose pitch is the activity. Five folds, of 40 steps each."""
    folder.mkdir()
    activity = np.arange(windows) % 6
    noise = np.random.default_rng(0).normal(size=(windows, 3, 128))
    x = (noise + np.sin(np.arange(128) * (1 + activity[:, None, None]) / 9)).astype(np.float32)
    np.savez(folder / "uci_har.npz", x=x, activity=activity, subject=1 + np.arange(windows) * 30 // windows)
    return comparison_case(
        f"compare uci-har, {windows:,} windows",
        seed_count=1,
        steps=40,
        data="uci-har",
        methods="base",
        source=str(folder),
    )


def write_table(file: Path, rows: int) -> Path:
    frame, _ = population("hidden", 4242, width=20).sample(0, rows)
    frame.to_csv(file, index=False, float_format="%.6g")
    return file


def write_images(file: Path, count: int) -> Path:
    """A zip of blotches, whose redness is the target and whose blueness is the nuisance."""
    rng = np.random.default_rng(count)
    labels = pd.DataFrame(rng.integers(2, size=(count, 2)), columns=["target", "nuisance"])
    with zipfile.ZipFile(file, "w") as archive:
        for row, target, nuisance in labels.itertuples():
            blotches = rng.integers(190, size=(8, 8, 3)) + 60 * np.array([target, 0, nuisance])
            picture = blotches.astype(np.uint8).repeat(40, axis=0).repeat(40, axis=1)
            archive.writestr(f"{row}.jpg", encode(picture, "JPEG"))
        labels["img_filename"] = [f"{row}.jpg" for row in labels.index]
        archive.writestr("metadata.csv", labels.to_csv(index=False))
    return file


def audit_cases(name: str, file: Path, rows: int) -> list[Case]:
    model = file.with_suffix("") / "model.safetensors"

    def app(page: Page, url: str) -> Action:
        page.goto(f"{url}/your_data")
        settle(page)
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text(f"{rows:,} rows and").wait_for()
        for label, column in (("Target (a1)", "target"), ("Nuisance (a2)", "nuisance")):
            page.get_by_role("combobox", name=label).fill(column)
            page.get_by_role("option", name=column).click()
            settle(page)
        done = page.get_by_role("button").filter(has_text="Rows with modes")
        return partial(press, page, "Run the audit", done.wait_for)

    flags = ["audit", str(file), "--target=target", "--nuisance=nuisance", f"--out={model.parent}"]
    return [
        Case(f"audit, {rows:,} {name}", partial(sdhc.audit, file, "target", "nuisance"), flags, app),
        Case(f"predict, {rows:,} {name}", partial(sdhc.predict, model, file), ["predict", str(model), str(file)]),
    ]


def cases(folder: Path, scale: int) -> list[Case]:
    seeds = ",".join(map(str, range(70, 70 + scale)))
    sigmas = list(AXES["sigma"].values(sdhc.DATASETS["toy"]))
    flags = [f"--seeds={seeds}", "--no-cache"]
    trials = 4 * scale
    methods = "base,sd-hc,sd-hc-plus"
    untuned: dict[str, Any] = {"sigma": 0.33, "cor_h": 0.17}
    sweep_runs = 3 * len(sigmas) * scale
    return [
        comparison_case("compare toy, {} runs", scale, data="toy", **untuned),
        comparison_case("compare cmnist, {} runs", scale, data="cmnist", methods="base,sd-hc-plus", **untuned),
        sensor_case(folder / f"sensors-{scale}", 1500 * scale),
        *audit_cases("rows of 20", write_table(folder / f"table-{scale}.csv", 3000 * scale), 3000 * scale),
        *audit_cases("images", write_images(folder / f"images-{scale}.zip", 50 * scale), 50 * scale),
        Case(
            f"sweep, {sweep_runs} runs",
            partial(sdhc.sweep, {"sigma": sigmas}, cor_h=0.17, methods=methods, seeds=seeds, cache=False),
            ["sweep", f"--vary=sigma={','.join(map(str, sigmas))}", "--cor-h=0.17", f"--methods={methods}", *flags],
            trains_on_click(
                f"robustness?view=sigma&cor_h=0.17&methods={methods}&seed={70 * scale}&seeds={scale}",
                lambda page: page.get_by_text(f"{sweep_runs} of {sweep_runs} runs are in").wait_for(),
            ),
        ),
        Case(
            f"tune, {trials} trials",
            partial(sdhc.tune, methods="sd-hc", cor_h=0.17, trials=trials, cache=False),
            ["tune", "--methods=sd-hc", "--cor-h=0.17", f"--trials={trials}", "--no-cache"],
        ),
        Case(
            f"reproduce table-6, {scale} {'seeds' if scale > 1 else 'seed'}",
            partial(sdhc.reproduce, "table-6", seeds=seeds, cache=False),
            ["reproduce", "table-6", *flags],
        ),
    ]


def with_empty_cache(cases: list[Case]) -> Iterator[Case]:
    """No case finds another's image features in the cache."""
    for case in cases:
        cache.clear()
        yield case


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SDHC_HOME"] = name
        all_cases = [case for pair in zip(cases(folder, 1), cases(folder, 10), strict=True) for case in pair]
        matrix = {"command": {case.name: run_command(case.command, folder) for case in with_empty_cache(all_cases)}}
        with Server(folder) as server, chromium() as browser:
            page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{server.host_link}&seed=900&seeds=4")
            finished(page)
            matrix["app"] = {}
            for case in with_empty_cache(all_cases):
                if case.app:
                    action = case.app(page, server.url)
                    matrix["app"][case.name] = timed(action, server.process.pid)
        sdhc.compare(cache=False)  # Warms this process up.
        matrix["Python"] = {case.name: timed(case.python) for case in with_empty_cache(all_cases)}
    print(pd.DataFrame(matrix).fillna("").to_string())


if __name__ == "__main__":
    main()
