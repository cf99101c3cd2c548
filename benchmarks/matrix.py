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


@dataclass(frozen=True)
class Case:
    name: str
    python: Callable[[], object]
    command: list[str]
    app: Callable[[Page, str], Callable[[], object]] | None = None
    """Opens a page, and gives the action to time."""


def press(page: Page, button: str, wait: Callable[[], object]) -> None:
    page.get_by_role("button", name=button).first.click()
    wait()


def trained(link: str, done: Callable[[Page], object] = finished) -> Callable[[Page, str], Callable[[], object]]:
    def app(page: Page, url: str) -> Callable[[], object]:
        page.goto(f"{url}/{link}")
        settle(page)
        return partial(press, page, "Train", lambda: done(page))

    return app


def comparison(name: str, count: int, steps: int | None = None, **settings: Any) -> Case:
    request = sdhc.Request(**settings, seeds=range(50 * count, 51 * count), options={"steps": steps} if steps else {})
    link = "?" + urlencode(
        settings | {"seed": 50 * count, "seeds": count} | ({"set": f"steps={steps}"} if steps else {})
    )

    def at_once(page: Page, url: str) -> Callable[[], object]:
        return lambda: (page.goto(url + link), finished(page))

    python = partial(sdhc.compare, cache=False, **request.changed())
    app = at_once if request.data == "toy" else trained(link)
    return Case(name.format(len(request.configs())), python, [*request.command().split()[1:], "--no-cache"], app)


def sensors(folder: Path, windows: int) -> Case:
    """Noisy sine waves in UCI-HAR's layout, whose pitch is the activity. Five folds, of 40 steps each."""
    folder.mkdir()
    activity = np.arange(windows) % 6
    noise = np.random.default_rng(0).normal(size=(windows, 3, 128))
    x = (noise + np.sin(np.arange(128) * (1 + activity[:, None, None]) / 9)).astype(np.float32)
    np.savez(folder / "uci_har.npz", x=x, activity=activity, subject=1 + np.arange(windows) * 30 // windows)
    return comparison(
        f"compare uci-har, {windows:,} windows", 1, 40, data="uci-har", methods="base", source=str(folder)
    )


def table(file: Path, rows: int) -> Path:
    population("hidden", 4242, width=20).sample(0, rows)[0].to_csv(file, index=False, float_format="%.6g")
    return file


def images(file: Path, count: int) -> Path:
    """A zip of blotches, whose redness is the target and whose blueness is the nuisance."""
    rng = np.random.default_rng(count)
    labels = pd.DataFrame(rng.integers(2, size=(count, 2)), columns=["target", "nuisance"])
    with zipfile.ZipFile(file, "w") as archive:
        for row, target, nuisance in labels.itertuples():
            blotches = rng.integers(190, size=(8, 8, 3)) + 60 * np.array([target, 0, nuisance])
            archive.writestr(f"{row}.jpg", encode(blotches.astype(np.uint8).repeat(40, 0).repeat(40, 1), "JPEG"))
        archive.writestr(
            "metadata.csv", labels.assign(img_filename=labels.index.map("{}.jpg".format)).to_csv(index=False)
        )
    return file


def audit(name: str, file: Path, rows: int) -> list[Case]:
    model = file.with_suffix("") / "model.safetensors"

    def app(page: Page, url: str) -> Callable[[], object]:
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
    seeds = ",".join(str(70 + at) for at in range(scale))
    sigmas = list(AXES["sigma"].values(sdhc.DATASETS["toy"]))
    flags = [f"--seeds={seeds}", "--no-cache"]
    trials = 4 * scale
    methods = "base,sd-hc,sd-hc-plus"
    untuned = {"sigma": 0.33, "cor_h": 0.17}
    swept = 3 * len(sigmas) * scale
    return [
        comparison("compare toy, {} runs", scale, None, data="toy", **untuned),
        comparison("compare cmnist, {} runs", scale, None, data="cmnist", methods="base,sd-hc-plus", **untuned),
        sensors(folder / f"sensors-{scale}", 1500 * scale),
        *audit("rows of 20", table(folder / f"table-{scale}.csv", 3000 * scale), 3000 * scale),
        *audit("images", images(folder / f"images-{scale}.zip", 50 * scale), 50 * scale),
        Case(
            f"sweep, {swept} runs",
            partial(sdhc.sweep, {"sigma": sigmas}, cor_h=0.17, methods=methods, seeds=seeds, cache=False),
            ["sweep", f"--vary=sigma={','.join(map(str, sigmas))}", "--cor-h=0.17", f"--methods={methods}", *flags],
            trained(
                f"robustness?view=sigma&cor_h=0.17&methods={methods}&seed={70 * scale}&seeds={scale}",
                lambda page: page.get_by_text(f"{swept} of {swept} runs are in").wait_for(),
            ),
        ),
        Case(
            f"tune, {trials} trials",
            partial(sdhc.tune, methods="sd-hc", cor_h=0.17, trials=trials, cache=False),
            ["tune", "--methods=sd-hc", "--cor-h=0.17", f"--trials={trials}", "--no-cache"],
        ),
        Case(
            f"reproduce table-6, {scale} seed{'s' * (scale > 1)}",
            partial(sdhc.reproduce, "table-6", seeds=seeds, cache=False),
            ["reproduce", "table-6", *flags],
        ),
    ]


def afresh(cases: list[Case]) -> Iterator[Case]:
    """No case finds another's image features in the cache."""
    for case in cases:
        cache.clear()
        yield case


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SDHC_HOME"] = name
        every = [case for pair in zip(cases(folder, 1), cases(folder, 10), strict=True) for case in pair]
        matrix = {"command": {case.name: run_command(case.command, folder) for case in afresh(every)}}
        with Server(folder) as server, chromium() as browser:
            page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{server.host_link}&seed=900&seeds=4")
            finished(page)
            matrix["app"] = {c.name: timed(c.app(page, server.url), server.process.pid) for c in afresh(every) if c.app}
        sdhc.compare(cache=False)
        matrix["Python"] = {case.name: timed(case.python) for case in afresh(every)}
    print(pd.DataFrame(matrix).fillna("").to_string())


if __name__ == "__main__":
    main()
