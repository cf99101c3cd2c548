"""`sdhc reproduce`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from sdhc.cli import options
from sdhc.cli.display import progress_bar
from sdhc.cli.output import Output
from sdhc.errors import InputError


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
    from sdhc.reports import reproduction
    from sdhc.reproduction import reproducing

    folders = dict(source.partition("=")[::2] for source in sources or ())
    if not all(folders.values()) or len(folders) < len(sources or ()):
        raise InputError("Give each source with its data set, and only one for each, as in --source cmnist=FOLDER.")
    output = Output.of_study(context)
    output.check(*(out / name for name in reproduction.FILES))
    chosen = options.given(context, "out", "shipped", "ship")
    if shipped and (fixed := chosen.keys() & {"sources", "seeds", "schedule", "workers", "scheduler"}):
        raise InputError(f"The shipped results have their own {min(fixed)}. Leave that out, or leave out --shipped.")
    if shipped:
        result = reproducing.shipped(names, data)
    else:
        chosen["sources"] = folders
        with progress_bar() as report:
            result = reproducing.reproduce(on_progress=report, **chosen)
    if not result.outcomes:
        raise InputError(f"No results ship for {reproduction.lacking(result)}. Leave out --shipped to train them.")
    for name, make in reproduction.FILES.items():
        output.write(out / name, make(result))
    for outcome in result.outcomes if ship else ():
        if not outcome.ship():
            print(f"Kept the shipped {outcome.entry.slug}, which had a source and so more data.", file=sys.stderr)
    print(result, reproduction.counted(result), sep="\n", file=sys.stderr)
    if result.missing and not shipped:
        print(f"Not measured: {reproduction.lacking(result)}. Give a --source for each.", file=sys.stderr)
    print(out / reproduction.REPORT)
