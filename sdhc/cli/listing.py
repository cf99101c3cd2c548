"""`sdhc list`."""

from rich import box
from rich.table import Table

from sdhc.cli import options
from sdhc.cli.display import console


def listing(plugins: options.Plugins = None) -> None:
    """Name the data sets, methods, discoveries and encoders."""
    options.load_library(plugins)
    from sdhc import DATASETS, DISCOVERIES, ENCODERS, METHODS

    choices_by_flag = {
        "--data": {name: row.summary or row.label for name, row in DATASETS.items()},
        "--methods": {name: row.summary or row.label for name, row in METHODS.items()},
        "--discovery": {name: row.label for name, row in DISCOVERIES.items()},
        "--set encoder=": {name: f"{row.width} features" for name, row in ENCODERS.items()},
    }
    for flag, choices in choices_by_flag.items():
        table = Table(flag, "", box=box.SIMPLE_HEAD)
        for name, description in choices.items():
            table.add_row(name, description)
        console().print(table)
