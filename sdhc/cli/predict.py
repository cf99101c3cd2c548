"""`sdhc predict`."""

import codecs
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sdhc.cli import options
from sdhc.cli.display import printable
from sdhc.cli.output import Output


def predict(
    model: Annotated[Path, Argument(help="A model that an audit exported.")],
    file: Annotated[Path, Argument(help="A table with the model's feature columns, or images. No labels needed.")],
    out: Annotated[Path | None, Option(help="A CSV file to write. Default: standard output.")] = None,
    force: options.Force = False,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Add a prediction and its probability to each row of a table, or each image."""
    options.load_library()
    from sdhc import auditing
    from sdhc.reports.sheets import to_csv

    output = Output(force)
    if out:
        output.check(out)
    rows = auditing.predict(model, file, sheet, decimal, encoding)
    for note in rows.attrs.pop("notes"):
        print(printable(note), file=sys.stderr)
    if out:
        output.write(out, to_csv(rows))
    else:
        sys.stdout.buffer.write(to_csv(rows).removeprefix(codecs.BOM_UTF8))
