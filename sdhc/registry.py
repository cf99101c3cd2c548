"""Named tables of data sets, encoders, discoveries and methods, and the plug-ins that add rows to them."""

import hashlib
import importlib.metadata
import importlib.util
import os
import sys
from functools import cache
from pathlib import Path

from sdhc.errors import InputError

PLUGINS_VARIABLE = "SDHC_PLUGINS"

_loaded: set[Path] = set()
_loading: list[str] = []
"""The digests of the files that are being imported now."""
_sources: list[tuple[Path, bytes]] = []


class Registry[Row](dict[str, Row]):
    """A dict whose missing keys are a user's error, and which knows the rows that came from plug-ins."""

    def __init__(self, noun: str, rows: dict[str, Row]) -> None:
        super().__init__(rows)
        self.noun = noun
        self.digests: dict[str, str] = {}

    def __setitem__(self, name: str, row: Row) -> None:
        super().__setitem__(name, row)
        self.digests[name] = _loading[-1] if _loading else UNTRACKED

    def check(self, name: str) -> None:
        """Refuse an unknown name before any work starts."""
        if name not in self:
            self.__missing__(name)

    def __missing__(self, name: str) -> Row:
        raise InputError(f"There is no {self.noun} {name!r}. Choose from {', '.join(self)}, or load its plug-in.")


UNTRACKED = "untracked"
"""The digest of a row added outside any plug-in file. Its source is unknown, so its runs are never cached."""


def load_plugins(*files: str | Path) -> None:
    """Import these files, those named in SDHC_PLUGINS and the `sdhc.plugins` entry points, once each.

    The files are added to SDHC_PLUGINS, which is how the app and every worker come to import them too.
    """
    in_variable = [file for file in os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep) if file]
    paths = list(dict.fromkeys(Path(file).expanduser().resolve() for file in [*in_variable, *files]))
    for path in [*_entry_points(), *paths]:
        if path not in _loaded:
            _import(path)
            _loaded.add(path)
    if files:
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(map(str, paths))


def sources() -> dict[Path, bytes]:
    """Each plug-in as it was imported, to send to a worker."""
    return dict(_sources)


def load_source(path: Path) -> None:
    """Import a file unless it is the latest plug-in of its name. A long-lived worker meets several versions of one."""
    latest_by_name = {file.name: source for file, source in _sources}
    if latest_by_name.get(path.name) != path.read_bytes():
        _import(path)


@cache
def _entry_points() -> list[Path]:
    specs = (importlib.util.find_spec(entry.module) for entry in importlib.metadata.entry_points(group="sdhc.plugins"))
    return [Path(spec.origin) for spec in specs if spec and spec.origin]


def _import(path: Path) -> None:
    name = f"sdhc_plugin_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"The plug-in {path} is not a Python file. Give the path of a .py file.")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    source = path.read_bytes()
    _loading.append(hashlib.sha256(source).hexdigest()[:16])
    try:
        spec.loader.exec_module(sys.modules[name])
        _sources.append((path, source))
    except Exception as error:
        raise InputError(f"The plug-in {path} failed to load: {error!r}. Run it with Python to see where.") from error
    finally:
        _loading.pop()
