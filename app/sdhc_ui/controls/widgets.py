"""Widgets that show a value kept elsewhere, and report the user's moves.

Streamlit's own ways to do this fail when messages cross or come close together. A value that the browser sent before it
saw ours counts as a move, and a run that is cut short drops its callbacks. So only the browser ever sets a widget: to
show another value we draw a new one, and each run looks for moves that have not been dealt with.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from inspect import signature
from typing import Any

import streamlit as st

Widget = Callable[..., Any]


@dataclass
class _Shown:
    key: str
    arguments: tuple[Any, ...]
    value: Any
    """What it started with, or else the last move that was dealt with."""
    changed: Callable[[Any], None]

    def take_move(self) -> bool:
        if (now := st.session_state.get(self.key, self.value)) == self.value:
            return False
        self.changed(now)
        self.value = now
        return True

    def shows(self, value: Any) -> bool:
        """Rounding is no reason for a new slider, which would lose the focus."""
        return math.isclose(value, self.value, abs_tol=1e-6) if isinstance(value, float) else value == self.value


@dataclass
class _Screen:
    shown: dict[str, _Shown] = field(default_factory=dict)
    made: int = 0


def _screen() -> _Screen:
    screen: _Screen = st.session_state.setdefault("widgets", _Screen())
    return screen


def take_moves() -> None:
    """Call it first in each run."""
    for shown in list(_screen().shown.values()):
        shown.take_move()


def forget() -> None:
    """Start afresh, as on a new page."""
    _screen().shown = {}


def controlled(
    widget: Widget, name: str, value: Any, changed: Callable[[Any], None], *arguments: Any, **more: Any
) -> None:
    """Draw `widget(*arguments, **more)` with that value. `changed` gets each move, and may get one twice."""
    screen = _screen()
    shown = screen.shown.get(name)
    if shown is None or shown.arguments != arguments or not shown.shows(value):
        screen.made += 1
        shown = screen.shown[name] = _Shown(f"{name}--{screen.made}", arguments, value, changed)
    shown.changed = changed
    start = _start_parameter(widget.__name__)
    more[start] = list(arguments[1]).index(value) if start == "index" and value is not None else shown.value
    widget(*arguments, key=shown.key, **more)
    # After a run that ended above this widget, Streamlit gives its state only once it is drawn again.
    if shown.take_move():
        st.rerun()


@cache
def _start_parameter(widget: str) -> str:
    return next(name for name in ("value", "index", "default") if name in signature(getattr(st, widget)).parameters)
