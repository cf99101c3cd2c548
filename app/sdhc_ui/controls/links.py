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

DATA_SETTINGS = ("sigma", "cor_h", "table", "modes", "mode_labels", "mode_weight", "source", "set")
"""What a change of data set resets."""
SHARED_SETTINGS = ("data", *DATA_SETTINGS, "methods", "seeds", "seed", "discovery", "schedule", "device")
"""These follow the user from page to page."""
MAX_WARNINGS = 10
MAX_QUOTED_CHARACTERS = 40


def follow(page: Page) -> None:
    """Take up a link that was opened or gone back to, and keep the address bar current."""
    widgets.take_moves()
    state = st.session_state
    browsers_link = st.query_params.to_dict()
    is_new_page = state.get("link page") != page.title
    used_history = _used_back_or_forward()
    # At any other time the browser's copy of the link may be a moment old, so ours leads.
    if used_history or (is_new_page and browsers_link):
        state["link"] = browsers_link
    elif is_new_page:
        state["link"] = {name: value for name, value in state.get("link", {}).items() if name in SHARED_SETTINGS}
    if is_new_page or used_history:
        state["link warnings"] = []
        widgets.forget()
    state["link page"] = page.title
    state["link warnings place"] = st.empty()
    _show_warnings()
    unknown_names = [name for name in state["link"] if name not in (*SHARED_SETTINGS, *page.settings)]
    for name in unknown_names:
        reject(name, "this page has no such setting")
    _update_address_bar()


def _used_back_or_forward() -> bool:
    """Streamlit has no public name for this. Should it drop this one, only Back and Forward stop working.

    `st.query_params` cannot stand in, because a link gone back to looks just like a browser's copy that is a moment
    old. Trusting it on every run loses the user's moves on a slow network, as tests/app/test_slow_network.py shows.
    """
    return getattr(get_script_run_ctx(), "is_history_navigation", False)


def get(name: str) -> str | None:
    """Unchecked text from the link."""
    value: str | None = st.session_state["link"].get(name)
    return value


def put(**values: object) -> None:
    """Change the link, from a callback or before a rerun. None removes a name."""
    link = st.session_state["link"] | values
    st.session_state["link"] = {name: str(value) for name, value in link.items() if value is not None}
    st.session_state["link warnings"] = []


def reject(name: str, reason: str) -> None:
    """Drop a value from the link, and say so at the top of the page."""
    value = st.session_state["link"].pop(name, "")
    setting = f"{name[:MAX_QUOTED_CHARACTERS]}={value[:MAX_QUOTED_CHARACTERS]}"
    warnings = [*st.session_state["link warnings"], f"The link's {setting} was left out: {reason.rstrip('.')}."]
    st.session_state["link warnings"] = warnings[-MAX_WARNINGS:]
    _show_warnings()
    _update_address_bar()


def read[Value](name: str, default: Value, parse: Callable[[str], Value], expected: str = "") -> Value:
    """The link's value, or the default. `parse` raises ValueError on a bad one, which earns a message."""
    written = get(name)
    if written is None:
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
    **keywords: Any,
) -> Number:
    """`st.slider` or `st.number_input`. It shows `implied`, if another setting stands in for this one."""

    def parse(written: str) -> Number:
        value = type(default)(written)
        if not (math.isfinite(value) and low <= value <= high):
            raise ValueError
        return value

    value = read(name, default if implied is None else implied, parse, f"a number from {low:g} to {high:g}")
    _draw(widget, name, value, default, lambda moved: round(moved, 6), label, low, high, **keywords)
    return value


def choice(widget: Widget, name: str, label: str, options: Mapping[str, str], default: str, **keywords: Any) -> str:
    """`st.selectbox`, `st.radio`, `st.segmented_control` and the like. The link holds a key, and a value is shown."""
    value = _read_option(name, options, default)
    _draw(widget, name, value, default, str, label, list(options), format_func=options.get, **keywords)
    return value


def several(
    widget: Widget, name: str, label: str, options: Mapping[str, str], default: Sequence[str], **keywords: Any
) -> list[str]:
    """`st.multiselect`, or `st.pills` with many choices. It may give none."""

    def parse(written: str) -> list[str]:
        keys = written.split(",") if written else []
        if not set(keys) <= set(options):
            raise ValueError
        return list(dict.fromkeys(keys))

    value = read(name, list(default), parse, f"some of {', '.join(options)}")
    _draw(widget, name, value, list(default), ",".join, label, list(options), format_func=options.get, **keywords)
    return value


def tabs(name: str, options: Mapping[str, str]) -> str:
    """A row of tabs, and the key of the open one. The caller draws only that, below them."""
    key_by_label = {label: key for key, label in options.items()}
    first = next(iter(options))
    value = _read_option(name, options, first)
    _draw(st.tabs, name, options[value], options[first], key_by_label.get, list(key_by_label), on_change="rerun")
    return value


def text_input(name: str, label: str, **keywords: Any) -> str:
    value = get(name) or ""
    _draw(st.text_input, name, value, "", str.strip, label, **keywords)
    return value


def _read_option(name: str, options: Mapping[str, str], default: str) -> str:
    def parse(written: str) -> str:
        if written not in options:
            raise ValueError
        return written

    return read(name, default, parse, f"one of {', '.join(options)}")


def _draw(
    widget: Widget,
    name: str,
    value: Any,
    default: Any,
    to_link: Callable[[Any], object],
    *arguments: Any,
    resets: Sequence[str] = (),
    **keywords: Any,
) -> None:
    """A move goes into the link, unless it is to the default, and takes the settings in `resets` out."""

    def on_move(moved: Any) -> None:
        changes: dict[str, object] = dict.fromkeys(resets)
        changes[name] = None if moved is None or moved == default else to_link(moved)
        put(**changes)

    widgets.controlled(widget, f"link_{name}", value, on_move, *arguments, **keywords)


def _show_warnings() -> None:
    """They stay until the user next changes a control."""
    warnings = st.session_state["link warnings"]
    if warnings:
        message = "  \n".join(map(text.plain, warnings))
        st.session_state["link warnings place"].warning(message, icon=":material/link_off:")


def _update_address_bar() -> None:
    if st.query_params.to_dict() != st.session_state["link"]:
        st.query_params.from_dict(st.session_state["link"])
