"""`sdhc reproduce`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from sdhc.cli import options
from sdhc.cli.display import progress_bar
from sdhc.cli.output import Output
from sdhc.errors import InputError

if TYPE_CHECKING:
    from sdhc.reproduction.reproducing import Reproduction

FIXED_WHEN_SHIPPED = {"sources", "seeds", "schedule", "workers", "scheduler"}


def reproduce(
    context: Context,
    names: Annotated[list[str] | None, Argument(help="Such as table-1, figure-5 or ours. Default: all.")] = None,
    data: Annotated[str | None, Option(help="Only these data sets, such as toy,cmnist. Default: all at hand.")] = None,
    sources: Annotated[
        list[str] | None,
        Option("--source", metavar="DATA=FOLDER", help="A data set's official files, or DATA=download. Repeat it."),
    ] = None,
    seeds: options.Seeds = None,
    schedule: options.Schedule = None,
    out: Annotated[Path, Option(help="The folder for the report, the CSV and the LaTeX.")] = Path("sdhc-report"),
    force: options.Force = False,
    shipped: Annotated[bool, Option("--shipped", help="Train nothing, and report the results that ship.")] = False,
    ship: Annotated[bool, Option("--ship", help="Also replace the results that ship, which the app shows.")] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = "auto",
    no_cache: options.NoCache = False,
) -> None:
    """Run the paper's tables and figures, and say which of its claims hold. After a kill, the same command goes on."""
    options.load_library(device=device)
    from sdhc.reports import reproduction as report
    from sdhc.reproduction import reproducing

    folders = _folders_by_data(sources or [])
    output = Output.of_study(context)
    output.check(*(out / name for name in report.FILES))
    arguments = options.function_arguments(context, without=["out", "shipped", "ship"])
    if shipped:
        _refuse_training_flags(arguments)
        result = reproducing.shipped(names, data)
    else:
        arguments["sources"] = folders
        with progress_bar() as on_progress:
            result = reproducing.reproduce(on_progress=on_progress, **arguments)
    if not result.outcomes:
        raise InputError(f"No results ship for {report.describe_missing(result)}. Leave out --shipped to train them.")

    for name, to_bytes in report.FILES.items():
        output.write(out / name, to_bytes(result))
    if ship:
        _ship(result)
    print(result, report.describe_tallies(result), sep="\n", file=sys.stderr)
    if result.missing and not shipped:
        print(f"Not measured: {report.describe_missing(result)}. Give a --source for each.", file=sys.stderr)
    print(out / report.REPORT)


def _folders_by_data(sources: list[str]) -> dict[str, str]:
    """DATA=FOLDER flags as a dict."""
    folders: dict[str, str] = {}
    for source in sources:
        data, _, folder = source.partition("=")
        if not folder or data in folders:
            raise InputError("Give each source with its data set, and only one for each, as in --source cmnist=FOLDER.")
        folders[data] = folder
    return folders


def _refuse_training_flags(flags: Iterable[str]) -> None:
    fixed = FIXED_WHEN_SHIPPED.intersection(flags)
    if fixed:
        raise InputError(f"The shipped results have their own {min(fixed)}. Leave that out, or leave out --shipped.")


def _ship(result: "Reproduction") -> None:
    for outcome in result.outcomes:
        replaced = outcome.ship()
        if not replaced:
            print(f"Kept the shipped {outcome.entry.slug}, which had a source and so more data.", file=sys.stderr)
