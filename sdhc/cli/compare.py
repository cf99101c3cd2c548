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

    configs = Request(**options.given(context, "device", "no_cache", "as_json", "save")).configs()
    with progress_bar() as report:
        result = compare_configs(configs, device, not no_cache, report, Need.RUN if save is None else Need.WEIGHTS)
    if as_json:
        runs = [run.record() for run in result.runs]
        failures = [failure.message for failure in result.failures]
        print(json.dumps({"seconds": round(result.seconds, 4), "runs": runs, "failures": failures}))
    elif result.runs:
        _print(result)
    if save is not None:
        for run in result.runs:
            print(f"Saved {run.label}, seed {run.config.seed}: {RunFolder(save).keep(run)}", file=sys.stderr)
    result.raise_failures()


def _print(result: "Comparison") -> None:
    from sdhc.data import DATASETS
    from sdhc.methods import METHODS

    first = result.runs[0]
    summary = result.summary()
    data = first.config.data
    spec = DATASETS[first.config.data.name]
    facts = [spec.label, *([] if data.sigma is None else [f"sigma {data.sigma:g}"])]
    if spec.correlation and data.table:
        facts.append(f"cor_h {spec.correlation.hidden(data.table):.2f}")
    facts += [f"{first.config.schedule} schedule", *([data.source] if data.source else [])]
    facts += [f"{name} {value}" for name, value in data.options.items() if value != ""]
    scores = [name for name in HEADINGS if name in first.scores]
    table = Table("Method", *(HEADINGS[name] for name in scores), "Modes", "ARI", box=box.SIMPLE_HEAD, pad_edge=False)
    for method, row in summary.iterrows():
        config = next(run.config for run in result.runs if run.config.method == method)
        cells = [f"{100 * row[s, 'mean']:.1f}" + _unless_nan(" ± {:.1f}", 100 * row[s, "std"]) for s in scores]
        modes = config.discovery or METHODS[config.method].modes or ""
        table.add_row(METHODS[config.method].label, *cells, modes, _unless_nan("{:.2f}", row["ari", "mean"]))
    limit = f" The limit without the shortcut is {100 * first.scores['limit']:.1f}." if "limit" in first.scores else ""
    console().print(", ".join(facts), table, f"Accuracy in percent, in {result.seconds:.1f} s.{limit}", sep="\n")


def _unless_nan(form: str, value: float) -> str:
    return "" if math.isnan(value) else form.format(value)
