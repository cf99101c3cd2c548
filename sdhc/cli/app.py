"""`sdhc app`."""

import runpy
import sys

import typer

from sdhc.cli import options
from sdhc.paths import APP
from sdhc.registry import load_plugins


def app(context: typer.Context, plugins: options.Plugins = None) -> None:
    """Open the app, and print its host link. Other flags, such as --server.port 8600, go to Streamlit."""
    if plugins:
        load_plugins(*plugins)
    sys.argv = ["streamlit", "run", str(APP), *context.args]
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)
