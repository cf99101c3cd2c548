"""`sdhc tune`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sdhc.cli import options
from sdhc.cli.display import progress_bar
from sdhc.cli.output import Output


def tune(
    context: Context,
    data: options.Data = "toy",
    sigma: options.Sigma = None,
    cor_h: options.CorH = None,
    methods: options.Methods = None,
    seeds: options.Seeds = None,
    folds: options.Folds = None,
    modes: options.Modes = None,
    discovery: options.Discovery = None,
    source: options.Source = None,
    schedule: options.Schedule = None,
    settings: options.Settings = None,
    trials: Annotated[int | None, Option(help="For each method, the default recipe first. Default: 30.")] = None,
    criterion: Annotated[str | None, Option(help="Validation accuracy: balanced (the default) or plain.")] = None,
    search_seed: Annotated[int | None, Option(help="For the search's own draws.")] = None,
    out: Annotated[Path | None, Option(help="A CSV to write every trial to.")] = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
    plugins: options.Plugins = None,
) -> None:
    """Search each method's hyperparameters on validation data, and print the command that runs its best."""
    options.load_library(plugins, device)
    from sdhc.reports.sheets import to_csv
    from sdhc.studies import tuning

    output = Output.of_study(context)
    if out:
        output.check(out)
    arguments = options.function_arguments(context, without=["out"])
    with progress_bar() as on_progress:
        result = tuning.tune(on_progress=on_progress, **arguments)
    for method, best in result.best.items():
        scores = 100 * result.trials.loc[result.trials["method"] == method, "validation"]
        print(f"# {method}: validation {scores.iloc[0]:.1f} by default, {scores.max():.1f} at best")
        print(best.command())
    if out is not None:
        output.write(out, to_csv(result.trials))
