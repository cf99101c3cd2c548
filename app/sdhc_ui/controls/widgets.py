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
class _DrawnWidget:
    key: str
    arguments: tuple[Any, ...]
    value: Any
    """What it started with, or else the last move that was dealt with."""
    on_move: Callable[[Any], None]

    def take_move(self) -> bool:
        """Deal with the user's move, and say whether there was one."""
        in_browser = st.session_state.get(self.key, self.value)
        if in_browser == self.value:
            return False
        self.on_move(in_browser)
        self.value = in_browser
        return True

    def shows(self, value: Any) -> bool:
        """Rounding is no reason for a new slider, which would lose the focus."""
        if isinstance(value, float):
            return math.isclose(value, self.value, abs_tol=1e-6)
        return value == self.value


@dataclass
class _Screen:
    widgets: dict[str, _DrawnWidget] = field(default_factory=dict)
    keys_used: int = 0


def _screen() -> _Screen:
    screen: _Screen = st.session_state.setdefault("widgets", _Screen())
    return screen


def take_moves() -> None:
    """Call it first in each run."""
    for drawn in list(_screen().widgets.values()):
        drawn.take_move()


def forget() -> None:
    """Start afresh, as on a new page."""
    _screen().widgets = {}


def controlled(
    widget: Widget, name: str, value: Any, on_move: Callable[[Any], None], *arguments: Any, **keywords: Any
) -> None:
    """Draw `widget(*arguments, **keywords)` with that value. `on_move` gets each move, and may get one twice."""
    screen = _screen()
    drawn = screen.widgets.get(name)
    if drawn is None or drawn.arguments != arguments or not drawn.shows(value):
        screen.keys_used += 1
        drawn = _DrawnWidget(f"{name}--{screen.keys_used}", arguments, value, on_move)
        screen.widgets[name] = drawn
    drawn.on_move = on_move
    parameter = _start_parameter(widget.__name__)
    if parameter == "index" and value is not None:
        _label, options = arguments
        keywords[parameter] = list(options).index(value)
    else:
        keywords[parameter] = drawn.value
    widget(*arguments, key=drawn.key, **keywords)
    # After a run that ended above this widget, Streamlit gives its state only once it is drawn again.
    if drawn.take_move():
        st.rerun()


@cache
def _start_parameter(widget: str) -> str:
    """The argument that gives this kind of widget its first value."""
    parameters = signature(getattr(st, widget)).parameters
    return next(name for name in ("value", "index", "default") if name in parameters)
