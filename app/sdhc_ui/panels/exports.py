"""Drawing a figure, and the menu that takes a view away as a file or as code."""

from collections.abc import Callable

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
    across = len({axis.domain for axis in figure.select_xaxes()})
    # Three panels or more would be crushed on a phone, so there they scroll sideways.
    place = st.container(key=f"panels_{name}") if across > 2 else st
    place.plotly_chart(figure, key=f"chart_{name}", config=config, alt=caption or name)
    if caption:
        st.caption(caption)


def menu(
    name: str,
    figure: go.Figure | list[go.Figure] | None = None,
    table: pd.DataFrame | Callable[[], pd.DataFrame] | None = None,
    command: str | None = None,
    python: str | None = None,
    label: str = "Export",
) -> None:
    """The Export button. Files are made only when clicked."""
    with st.popover(label, icon=":material/download:", key=f"export_{name}"):
        with st.container(horizontal=True):
            if figures := [figure] if isinstance(figure, go.Figure) else figure:
                _download("Figure (HTML)", lambda: _page(figures), f"{name}.html")
            if table is not None:
                _download("Table (CSV)", lambda: to_csv(table() if callable(table) else table), f"{name}.csv")
        if command:
            st.code(command, "bash", wrap_lines=True)
        if python:
            st.code(python, "python", wrap_lines=True)


def _page(figures: list[go.Figure]) -> str:
    """Streamlit's own template holds placeholder colours, which only its pages fill in."""
    plain = [go.Figure(figure).update_layout(template="plotly_white") for figure in figures]
    parts = (one.to_html(full_html=False, include_plotlyjs=at == 0) for at, one in enumerate(plain))
    return f'<!doctype html><meta charset="utf-8">{"".join(parts)}'


def _download(label: str, make: Callable[[], str | bytes], file: str) -> None:
    st.download_button(label, make, file, key=f"download_{file}", on_click="ignore")
