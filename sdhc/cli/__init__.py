"""The `sdhc` command. Each command imports the library only when it runs, so help comes at once."""

import io
import sys
from collections.abc import Callable

import typer

from sdhc.cli import app, audit, compare, listing, predict, reproduce, sweep, tune
from sdhc.cli.options import SingleUseFlags
from sdhc.errors import InputError, memory_explained
from sdhc.openmp import limit_spin_waiting

cli = typer.Typer(
    help="See, teach and remove hidden correlations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
cli.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(app.app)
COMMANDS: dict[str, Callable[..., None]] = {
    "compare": compare.compare,
    "audit": audit.audit,
    "predict": predict.predict,
    "sweep": sweep.sweep,
    "tune": tune.tune,
    "reproduce": reproduce.reproduce,
    "list": listing.listing,
}
for name, command in COMMANDS.items():
    cli.command(name, cls=SingleUseFlags)(command)


def main(arguments: list[str] | None = None) -> None:
    limit_spin_waiting()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows has no σ, nor most of users' own letters.
    try:
        with memory_explained():
            cli(arguments, prog_name="sdhc")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None
