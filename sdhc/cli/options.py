"""The flags that several commands share, and what turns them into the library's arguments."""

import gc
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option
from typer.core import TyperCommand

from sdhc.errors import InputError
from sdhc.registry import load_plugins

Data = Annotated[str, Option(help="A data set; `sdhc list` names them.")]
Sigma = Annotated[float | None, Option(help="Noise level (σ).")]
CorH = Annotated[float | None, Option(help="Hidden correlation in nats. Default: the paper's headline setting.")]
Table = Annotated[str | None, Option(help="p(nuisance | mode), a row a mode: 0.9,0.1/0.2,0.8/...")]
Methods = Annotated[str | None, Option(help="Such as base,sd-hc; `sdhc list` names them.")]
Seeds = Annotated[str | None, Option(help="Such as 0,1,2.")]
Folds = Annotated[str | None, Option(help="Leave-one-group-out folds, such as 0,1. Default: all.")]
Modes = Annotated[str | None, Option(help="Modes under each target value: 1 to 10, or auto.")]
ModeLabels = Annotated[float | None, Option(help="The share of true mode labels to reveal (τ), 0 to 1.")]
Discovery = Annotated[str | None, Option(help="How to find modes. The paper's is base; ours is the default.")]
Source = Annotated[str | None, Option(help="A folder of the official files, or the word download.")]
Schedule = Annotated[str | None, Option(help="quick (the default) or paper.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change the recipe, such as mode_weight=1.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Workers = Annotated[int | None, Option(help="Local processes. Default: one a core, or one for a GPU.")]
Scheduler = Annotated[str | None, Option(help="A Dask scheduler's address, in place of local processes.")]
Stack = Annotated[int | None, Option(help="The most runs that one worker trains at once.")]
NoCache = Annotated[bool, Option("--no-cache", help="Train anew, and store nothing.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook that has several.")]
Decimal = Annotated[str | None, Option(help="The decimal mark, . or , where the file leaves it in doubt.")]
Encoding = Annotated[str | None, Option(help="Of text that is not UTF-8, UTF-16 or Windows-1252, such as cp1251.")]
Force = Annotated[bool, Option("--force", help="Replace files that are already there.")]
Plugins = Annotated[list[Path] | None, Option("--plugin", help="A Python file that adds methods or data sets.")]


def parse_assignments(settings: Iterable[str] | None) -> dict[str, str]:
    """NAME=VALUE flags as a dict."""
    values: dict[str, str] = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        name = name.strip().replace("-", "_")
        if not equals:
            raise InputError(f"Expected NAME=VALUE, not {setting!r}.")
        if name in values:
            raise InputError(f"{name} is given twice. Give it once.")
        values[name] = value
    return values


class SingleUseFlags(TyperCommand):
    """A command that refuses a flag given twice, where the second would silently replace the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, used = self.make_parser(ctx).parse_args(args=list(args))
        for flag, count in Counter(used).items():
            may_repeat = flag.multiple or getattr(flag, "is_flag", False)
            if count > 1 and not may_repeat:
                raise InputError(f"{flag.opts[0]} is given {count} times, but takes one value. Give it once.")
        return super().parse_args(ctx, args)


def function_arguments(context: Context, *, without: Iterable[str] = ()) -> dict[str, Any]:
    """The flags that were set, by the library's names, so that each default is written only there.

    Args:
        context: The command's.
        without: Flags to leave out, since the command deals with them itself.
    """
    left_out = {"plugins", "force", *without}
    unset: tuple[Any, ...] = (None, (), [])
    flags = {name: value for name, value in context.params.items() if value not in unset and name not in left_out}
    if "settings" in flags:
        flags["options"] = parse_assignments(flags.pop("settings"))
    if "no_cache" in flags:
        flags["cache"] = not flags.pop("no_cache")
    return flags


def load_library(plugins: list[Path] | None = None, device: str = "cpu") -> None:
    """Import torch and the plug-ins, and say so if `device` is auto and has to leave a GPU unused."""
    # Left alone, the garbage collector walks torch's objects again and again, and once more at exit.
    gc.disable()
    try:
        import sdhc.execution.comparing  # noqa: F401
        from sdhc.gpu import unused_gpu_notice
    finally:
        gc.freeze()
        gc.enable()
    load_plugins(*(plugins or []))
    notice = unused_gpu_notice() if device == "auto" else None
    if notice:
        print(f"Training on the CPU. {notice}", file=sys.stderr)
