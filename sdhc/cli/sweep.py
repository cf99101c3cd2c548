"""`sdhc sweep`."""

import hashlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sdhc.cli import options
from sdhc.cli.display import progress_bar
from sdhc.cli.output import Output


def sweep(
    context: Context,
    vary: Annotated[
        list[str] | None, Option(metavar="NAME=A,B", help="A setting and its values, such as sigma=0.1,0.3. Repeat it.")
    ] = None,
    data: Annotated[str | None, Option(help="A data set; `sdhc list` names them. Default: toy.")] = None,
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
    disentanglement: Annotated[bool, Option("--disentanglement", help="Add MI and DCI-I.")] = False,
    out: Annotated[Path | None, Option(help="The CSV to write. Default: a name made from its content.")] = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    stack: options.Stack = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    plugins: options.Plugins = None,
) -> None:
    """Train over a grid of settings, and write one row a run. After a kill, the same command goes on."""
    options.load_library(plugins, device)
    from sdhc.reports.sheets import to_csv
    from sdhc.studies import sweeping

    grid = {
        name: [value.strip() for value in values.split(",")] for name, values in options.parse_assignments(vary).items()
    }
    output = Output.of_study(context)
    if out:
        output.check(out)
    arguments = options.function_arguments(context, without=["vary", "out"])
    with progress_bar() as on_progress:
        frame = sweeping.sweep(grid, on_progress=on_progress, **arguments)
    content = to_csv(frame)
    out = out or Path(f"sweep-{hashlib.sha256(content).hexdigest()[:8]}.csv")
    output.write(out, content)
    failures = f" {frame['failure'].count():,} diverged; see the column failure." if "failure" in frame else ""
    print(f"Wrote {len(frame):,} runs.{failures}", file=sys.stderr)
    print(out)
