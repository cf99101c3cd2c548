"""The `sdhc` command. Each command imports the library only when it runs, so help comes at once."""

import io
import sys

import typer

from sdhc.cli import app, audit, compare, listing, predict, reproduce, sweep, tune
from sdhc.errors import InputError, memory_explained

cli = typer.Typer(
    help="See, teach and remove hidden correlations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(app.app)
cli.command("compare")(compare.compare)
cli.command("audit")(audit.audit)
cli.command("predict")(predict.predict)
cli.command("sweep")(sweep.sweep)
cli.command("tune")(tune.tune)
cli.command("reproduce")(reproduce.reproduce)
cli.command("list")(listing.listing)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows has no σ, nor most of users' own letters.
    try:
        with memory_explained():
            cli(arguments, prog_name="sdhc")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
