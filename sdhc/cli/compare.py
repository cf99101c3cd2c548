"""`sdhc compare`."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.table import Table
from typer import Context, Option

from sdhc.cli import options
from sdhc.cli.display import console, progress_bar

if TYPE_CHECKING:
    from sdhc.config import RunConfig
    from sdhc.runs.run import Comparison

HEADINGS = {"test1": "Test 1 (same)", "test2": "Test 2 (none)", "test3": "Test 3 (reversed)", "accuracy": "Accuracy"}


def compare(
    context: Context,
    data: options.Data = "toy",
    sigma: options.Sigma = None,
    cor_h: options.CorH = None,
    table: options.Table = None,
    methods: options.Methods = None,
    seeds: options.Seeds = None,
    folds: options.Folds = None,
    modes: options.Modes = None,
    mode_labels: options.ModeLabels = None,
    discovery: options.Discovery = None,
    source: options.Source = None,
    schedule: options.Schedule = None,
    settings: options.Settings = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
    save: Annotated[Path | None, Option(help="A folder to save each run in, with its weights.")] = None,
    plugins: options.Plugins = None,
) -> None:
    """Train some methods on one data setting, and score them as the correlation shifts."""
    options.load_library(plugins, device)
    from sdhc.execution.comparing import compare_configs
    from sdhc.execution.run_folder import RunFolder
    from sdhc.execution.tasks import Need
    from sdhc.runs.request import Request

    request = Request(**options.function_arguments(context, without=["device", "no_cache", "as_json", "save"]))
    configs = request.configs()
    need = Need.RUN if save is None else Need.WEIGHTS
    with progress_bar() as on_progress:
        result = compare_configs(configs, device, cache=not no_cache, on_progress=on_progress, need=need)
    if as_json:
        _print_json(result)
    elif result.runs:
        _print_table(result)
    if save is not None:
        for run in result.runs:
            path = RunFolder(save).keep(run)
            print(f"Saved {run.label}, seed {run.config.seed}: {path}", file=sys.stderr)
    result.raise_failures()


def _print_json(result: "Comparison") -> None:
    runs = [run.record() for run in result.runs]
    failures = [failure.message for failure in result.failures]
    print(json.dumps({"seconds": round(result.seconds, 4), "runs": runs, "failures": failures}))


def _print_table(result: "Comparison") -> None:
    first = result.runs[0]
    footer = f"Accuracy in percent, in {result.seconds:.1f} s."
    if "limit" in first.scores:
        footer += f" The limit without the shortcut is {100 * first.scores['limit']:.1f}."
    console().print(_describe_setting(first.config), _score_table(result), footer, sep="\n")


def _describe_setting(config: "RunConfig") -> str:
    from sdhc.data import DATASETS

    data = config.data
    spec = DATASETS[data.name]
    facts = [spec.label]
    if data.sigma is not None:
        facts.append(f"sigma {data.sigma:g}")
    if spec.correlation and data.table:
        facts.append(f"cor_h {spec.correlation.hidden(data.table):.2f}")
    facts.append(f"{config.schedule} schedule")
    if data.source:
        facts.append(data.source)
    facts += [f"{name} {value}" for name, value in data.options.items() if value != ""]
    return ", ".join(facts)


def _score_table(result: "Comparison") -> Table:
    from sdhc.methods import METHODS

    scores = [score for score in HEADINGS if score in result.runs[0].scores]
    headings = [HEADINGS[score] for score in scores]
    table = Table("Method", *headings, "Modes", "ARI", box=box.SIMPLE_HEAD, pad_edge=False)
    for name, row in result.summary().iterrows():
        config = next(run.config for run in result.runs if run.config.method == name)
        method = METHODS[config.method]
        accuracies = [_percent(row[score, "mean"], row[score, "std"]) for score in scores]
        mode_source = config.discovery or method.modes or ""
        ari = row["ari", "mean"]
        table.add_row(method.label, *accuracies, mode_source, "" if math.isnan(ari) else f"{ari:.2f}")
    return table


def _percent(mean: float, std: float) -> str:
    """A single run has no standard deviation."""
    return f"{100 * mean:.1f}" if math.isnan(std) else f"{100 * mean:.1f} ± {100 * std:.1f}"
