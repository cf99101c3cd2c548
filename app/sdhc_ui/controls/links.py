"""The URL is the state. Each control here reads its value from the link, checks it, and writes changes back.

Values are kept by name, not by widget, so they outlive a page change and a control that is folded away.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from sdhc_ui import text
from sdhc_ui.controls import widgets
from sdhc_ui.controls.widgets import Widget
from sdhc_ui.pages import Page

DATA = ("sigma", "cor_h", "table", "modes", "mode_labels", "mode_weight", "source", "set")
"""What a change of data set resets."""
SHARED = ("data", *DATA, "methods", "seeds", "seed", "discovery", "schedule", "device")
"""These follow the user from page to page."""


def follow(page: Page) -> None:
    """Take up a link that was opened or gone back to, and keep the address bar current."""
    widgets.take_moves()
    state = st.session_state
    asked = st.query_params.to_dict()
    context = get_script_run_ctx()
    arrived = state.get("link page") != page.title
    went_back = context is not None and context.is_history_navigation
    # At any other time the browser's copy of the link may be a moment old, so ours leads.
    if went_back or (arrived and asked):
        state["link"] = asked
    elif arrived:
        state["link"] = {name: value for name, value in state.get("link", {}).items() if name in SHARED}
    if arrived or went_back:
        state["link faults"] = []
        widgets.forget()
    state["link page"] = page.title
    state["link notices"] = st.empty()
    _show_faults()
    for name in [name for name in state["link"] if name not in (*SHARED, *page.settings)]:
        reject(name, "this page has no such setting")
    _write()


def get(name: str) -> str | None:
    """Unchecked text from the link."""
    value: str | None = st.session_state["link"].get(name)
    return value


def put(**values: object) -> None:
    """Change the link, from a callback or before a rerun. None removes a name."""
    link = st.session_state["link"] | values
    st.session_state["link"] = {name: str(value) for name, value in link.items() if value is not None}
    st.session_state["link faults"] = []


def reject(name: str, why: str) -> None:
    """Drop a value from the link, and say so at the top of the page."""
    value = st.session_state["link"].pop(name, "")
    message = f"The link's {name[:40]}={value[:40]} was left out: {why.rstrip('.')}."
    st.session_state["link faults"] = [*st.session_state["link faults"][-9:], message]
    _show_faults()
    _write()


def _show_faults() -> None:
    """They stay until the user next changes a control."""
    if faults := st.session_state["link faults"]:
        st.session_state["link notices"].warning("  \n".join(map(text.plain, faults)), icon=":material/link_off:")


def read[Value](name: str, default: Value, parse: Callable[[str], Value], expected: str = "") -> Value:
    """The link's value, or the default. `parse` raises ValueError on a bad one, which earns a message."""
    if (written := get(name)) is None:
        return default
    try:
        return parse(written)
    except ValueError as error:
        reject(name, f"it should be {expected}" if expected else str(error))
        return default


def number[Number: (int, float)](
    widget: Widget,
    name: str,
    label: str,
    low: Number,
    high: Number,
    default: Number,
    implied: Number | None = None,
    **more: Any,
) -> Number:
    """`st.slider` or `st.number_input`. It shows `implied`, if another setting stands in for this one."""

    def parse(written: str) -> Number:
        value = type(default)(written)
        if not (math.isfinite(value) and low <= value <= high):
            raise ValueError
        return value

    value = read(name, default if implied is None else implied, parse, f"a number from {low:g} to {high:g}")
    _draw(widget, name, value, default, lambda new: round(new, 6), label, low, high, **more)
    return value


def choice(widget: Widget, name: str, label: str, options: Mapping[str, str], default: str, **more: Any) -> str:
    """`st.selectbox`, `st.radio`, `st.segmented_control` and the like. The link holds a key, and a value is shown."""
    value = read(name, default, lambda written: _among(options, [written])[0], f"one of {', '.join(options)}")
    _draw(widget, name, value, default, str, label, list(options), format_func=options.get, **more)
    return value


def several(
    widget: Widget, name: str, label: str, options: Mapping[str, str], default: Sequence[str], **more: Any
) -> list[str]:
    """`st.multiselect`, or `st.pills` with many choices. It may give none."""
    expected = f"some of {', '.join(options)}"
    value = read(name, list(default), lambda written: _among(options, written.split(",") if written else []), expected)
    _draw(widget, name, value, list(default), ",".join, label, list(options), format_func=options.get, **more)
    return value


def tabs(name: str, options: Mapping[str, str]) -> str:
    """A row of tabs, and the key of the open one. The caller draws only that, below them."""
    keys = {label: key for key, label in options.items()}
    first = next(iter(options))
    value = read(name, first, lambda written: _among(options, [written])[0], f"one of {', '.join(options)}")
    _draw(st.tabs, name, options[value], options[first], keys.get, list(keys), on_change="rerun")
    return value


def words(name: str, label: str, **more: Any) -> str:
    """`st.text_input`."""
    value = get(name) or ""
    _draw(st.text_input, name, value, "", str.strip, label, **more)
    return value


def _among(options: Mapping[str, str], names: list[str]) -> list[str]:
    if not set(names) <= set(options):
        raise ValueError
    return list(dict.fromkeys(names))


def _draw(
    widget: Widget,
    name: str,
    value: Any,
    default: Any,
    write: Callable[[Any], object],
    *arguments: Any,
    resets: Sequence[str] = (),
    **more: Any,
) -> None:
    def changed(new: Any) -> None:
        put(**dict.fromkeys(resets), **{name: None if new is None or new == default else write(new)})

    widgets.controlled(widget, f"link_{name}", value, changed, *arguments, **more)


def _write() -> None:
    if st.query_params.to_dict() != st.session_state["link"]:
        st.query_params.from_dict(st.session_state["link"])
