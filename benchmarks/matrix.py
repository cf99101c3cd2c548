"""Every feature through Python, the command and the app, small and ten times as large: `python -m benchmarks.matrix`.

No setting here was used for tuning. Python's times are from a warm process, and the command's include its start.
Memory is the peak of the process, or the server, with its workers.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page

import sdhc
from benchmarks.memory import Peak
from benchmarks.serving import PATIENCE_MS, Server, chromium, finished, settle
from sdhc.data.tables.synthetic import population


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


def comparison(data: str, methods: str, count: int, button: bool) -> Case:
    request = sdhc.Request(data=data, sigma=0.33, cor_h=0.17, methods=methods, seeds=range(50 * count, 51 * count))
    link = f"?data={data}&sigma=0.33&cor_h=0.17&methods={methods}&seed={50 * count}&seeds={count}"

    def app(page: Page, url: str) -> Callable[[], object]:
        if not button:
            return lambda: (page.goto(url + link), finished(page))
        page.goto(url + link)
        settle(page)
        return partial(press, page, "Train", lambda: finished(page))

    python = partial(sdhc.compare, cache=False, **request.changed())
    return Case(
        f"compare {data}, {len(request.configs())} runs", python, [*request.command().split()[1:], "--no-cache"], app
    )


def audit(file: Path, rows: int) -> list[Case]:
    population("hidden", 4242, width=20).sample(0, rows)[0].to_csv(file, index=False, float_format="%.6g")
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
        Case(f"audit, {rows:,} x 20", partial(sdhc.audit, file, "target", "nuisance"), flags, app),
        Case(f"predict, {rows:,} rows", partial(sdhc.predict, model, file), ["predict", str(model), str(file)]),
    ]


def cases(folder: Path, scale: int) -> list[Case]:
    seeds, sigmas = ",".join(str(70 + at) for at in range(scale)), [0.13, 0.23, 0.33, 0.43]
    flags, trials = [f"--seeds={seeds}", "--no-cache"], 4 * scale
    return [
        comparison("toy", "base,a-cmi,sd-hc,sd-hc-t,sd-hc-plus", scale, button=False),
        comparison("cmnist", "base,sd-hc-plus", scale, button=True),
        *audit(folder / f"table-{scale}.csv", 3000 * scale),
        Case(
            f"sweep, {20 * scale} runs",
            partial(sdhc.sweep, {"sigma": sigmas}, seeds=seeds, cache=False),
            ["sweep", f"--vary=sigma={','.join(map(str, sigmas))}", *flags],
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


def timed(action: Callable[[], object], pid: int | None = None) -> str:
    with Peak(pid) as peak:
        started = time.perf_counter()
        action()
        measured = f"{time.perf_counter() - started:.1f} s, {peak.megabytes} MB"
    print(measured, file=sys.stderr, flush=True)
    return measured


def run_command(words: list[str], folder: Path) -> str:
    with subprocess.Popen([sys.executable, "-m", "sdhc", *words], cwd=folder, stdout=subprocess.DEVNULL) as process:
        measured = timed(process.wait, process.pid)
    return measured if process.returncode == 0 else "failed"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(os.environ.setdefault("SDHC_HOME", name))
        small, large = cases(Path(name), 1), cases(Path(name), 10)
        every = [case for pair in zip(small, large, strict=True) for case in pair]
        table = {"command": {case.name: run_command(case.command, Path(name)) for case in every}, "app": {}}
        with Server(folder) as server, chromium() as browser:
            page = browser.new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"{server.url}?seed=900&seeds=4")
            finished(page)
            table["app"] = {c.name: timed(c.app(page, server.url), server.process.pid) for c in every if c.app}
        sdhc.compare(cache=False)
        table["Python"] = {case.name: timed(case.python) for case in every}
    print(pd.DataFrame(table).fillna("").to_string())


if __name__ == "__main__":
    main()
