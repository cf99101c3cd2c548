"""Drawing a figure, and the menu that takes a view away as a file or as code."""

from collections.abc import Callable, Sequence

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from sdhc.reports.sheets import to_csv


def chart(name: str, figure: go.Figure, caption: str = "") -> None:
    """A figure and the sentence that says how to read it. Its camera button saves an SVG."""
    config = {
        "displaylogo": False,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": name},
    }
    panels_across = len({axis.domain for axis in figure.select_xaxes()})
    # Three panels or more would be crushed on a phone, so there they scroll sideways.
    place = st.container(key=f"panels_{name}") if panels_across > 2 else st
    place.plotly_chart(figure, key=f"chart_{name}", config=config, alt=caption or name)
    if caption:
        st.caption(caption)


def menu(
    name: str,
    figures: Sequence[go.Figure] = (),
    table: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    command: str | None = None,
    python: str | None = None,
    label: str = "Export",
) -> None:
    """The Export button. Files are made only when clicked."""
    with st.popover(label, icon=":material/download:", key=f"export_{name}"):
        with st.container(horizontal=True):
            if figures:
                _download("Figure (HTML)", lambda: _html_page(figures), f"{name}.html")
            if table is not None:
                _download("Table (CSV)", lambda: to_csv(table() if callable(table) else table), f"{name}.csv")
        if command:
            st.code(command, "bash", wrap_lines=True)
        if python:
            st.code(python, "python", wrap_lines=True)


def _html_page(figures: Sequence[go.Figure]) -> str:
    """Streamlit's own template holds placeholder colours, which only its pages fill in."""
    parts: list[str] = []
    for figure in figures:
        standalone = go.Figure(figure).update_layout(template="plotly_white")
        is_first = not parts
        parts.append(standalone.to_html(full_html=False, include_plotlyjs=is_first))
    return f'<!doctype html><meta charset="utf-8">{"".join(parts)}'


def _download(label: str, make: Callable[[], str | bytes], file: str) -> None:
    st.download_button(label, make, file, key=f"download_{file}", on_click="ignore")
