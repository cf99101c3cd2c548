"""`sdhc audit`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.table import Table
from typer import Argument, Context, Option

from sdhc.cli import options
from sdhc.cli.display import console, printable, progress_bar
from sdhc.cli.output import Output

if TYPE_CHECKING:
    import pandas as pd

    from sdhc.auditing import Audit

MAX_TABLE_ROWS = 30


def audit(
    context: Context,
    file: Annotated[Path, Argument(help="CSV, TSV, Excel, Parquet or NPZ; or a folder or zip of labelled images.")],
    target: Annotated[str, Option(help="The column of classes to predict.")],
    nuisance: Annotated[str, Option(help="The column that predictions should not depend on.")],
    ignore: Annotated[list[str] | None, Option(help="Columns to leave out, such as a,b.")] = None,
    keep: Annotated[list[str] | None, Option(help="Columns to use although they would be set aside.")] = None,
    recording: Annotated[str | None, Option(help="The recording or subject, which no split divides.")] = None,
    window: Annotated[int | None, Option(help="Make one example of every so many consecutive rows.")] = None,
    bins: Annotated[int | None, Option(help="Bins for a nuisance of numbers; 0 keeps its values apart.")] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    spellings: Annotated[str | None, Option(help="For labels such as AA and Aa: distinct or merge.")] = None,
    method: Annotated[str | None, Option(help="The method to export. Default: sd-hc-plus.")] = None,
    seed: Annotated[int, Option(help="For the splits and the training.")] = 0,
    device: options.Device = "auto",
    out: Annotated[Path | None, Option(help="A folder for the report, the rows with modes and the model.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Look for a hidden correlation in your own table or images, and train a model that does not lean on it."""
    options.load_library(device=device)
    from sdhc import auditing
    from sdhc.reports.audit import FILES

    output = Output(force)
    paths = {} if out is None else {name: out / name for name in FILES}
    output.check(*paths.values())
    arguments = options.function_arguments(context, without=["file", "out", "as_json"])
    with progress_bar() as on_progress:
        result = auditing.audit(file, on_progress=on_progress, **arguments)
    for name, path in paths.items():
        output.write(path, FILES[name](result))
    if as_json:
        print(json.dumps({**result.to_dict(), "files": [*map(str, paths.values())]}))
    else:
        _print_audit(result)
        saved = f"Saved {', '.join(paths)} in {out}." if paths else "Add --out FOLDER to save the report and the model."
        console().print(f"\n{saved}")


def _print_audit(result: "Audit") -> None:
    terminal = console()
    evidence = result.evidence
    terminal.print(result.title, style="bold")
    terminal.print(printable(result.headline), result.advice, "", result.scope, sep="\n")
    terminal.print(f"Attribute correlation: {evidence.attribute}\nHidden correlation:    {evidence.hidden}")
    for summary in (result.mode_summary(), result.method_summary()):
        if len(summary):
            terminal.print(_table(summary))
    for note in result.notes:
        terminal.print(f"- {printable(note)}")


def _table(frame: "pd.DataFrame") -> Table:
    table = Table(*frame.columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in frame.head(MAX_TABLE_ROWS).itertuples(index=False):
        table.add_row(*map(printable, row))
    if len(frame) > MAX_TABLE_ROWS:
        table.add_row(f"and {len(frame) - MAX_TABLE_ROWS} more")
    return table
