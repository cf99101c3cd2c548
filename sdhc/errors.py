"""The one exception that is meant for users' eyes."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the fix, and is shown without a traceback."""


@contextmanager
def memory_explained() -> Iterator[None]:
    """Make running out of memory an `InputError`. torch reports it as a RuntimeError, in other words on each device."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        phrases = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
        if isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases):
            raise InputError("The machine, or its GPU, ran out of memory. Ask for less at once.") from error
        raise


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In the project folder, run: pip install ".[{extra}]"'
        ) from error
