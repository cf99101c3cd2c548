"""The one exception that is meant for users' eyes."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the fix, and is shown without a traceback."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In the project folder, run: pip install ".[{extra}]"'
        ) from error
