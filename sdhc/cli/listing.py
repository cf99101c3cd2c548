"""`sdhc list`."""

from rich import box
from rich.table import Table

from sdhc.cli import options
from sdhc.cli.display import console


def listing(plugins: options.Plugins = None) -> None:
    """Name the data sets, methods, discoveries and encoders."""
    options.load_library(plugins)
    from sdhc import DATASETS, DISCOVERIES, ENCODERS, METHODS

    for flag, rows in {
        "--data": {name: row.summary or row.label for name, row in DATASETS.items()},
        "--methods": {name: row.summary or row.label for name, row in METHODS.items()},
        "--discovery": {name: row.label for name, row in DISCOVERIES.items()},
        "--set encoder=": {name: f"{row.width} features" for name, row in ENCODERS.items()},
    }.items():
        table = Table(flag, "", box=box.SIMPLE_HEAD)
        for row in rows.items():
            table.add_row(*row)
        console().print(table)
