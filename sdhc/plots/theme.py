"""One look for every figure. Backgrounds are clear and lines are mid-grey, so a figure suits light and dark pages."""

import html
from collections.abc import Sequence
from typing import NamedTuple

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from sdhc.methods import METHODS

PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#8E6FD8", "#999933", "#44AAAA", "#A6761D", "#AA4499", "#8A8F98"),
)
"""Okabe and Ito's colour-blind safe colours come first."""
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star", "cross")
GREY = "#8A8F98"
CLEAR = "rgba(0,0,0,0)"
TEST_LABELS = {"test1": "Test 1: same", "test2": "Test 2: none", "test3": "Test 3: reversed", "accuracy": "Accuracy"}
ACCURACY = "Accuracy (%)"
_USUAL_METHODS = ("base", "a-cmi", "sd-hc", "sd-hc-t", "limit", "sd-hc-plus")
"""These are most often seen together, so they take the first symbols, which are all distinct."""


class PanelPosition(NamedTuple):
    """Counted from 1, as Plotly does."""

    row: int
    column: int


def nth_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def nth_symbol(index: int) -> str:
    return SYMBOLS[index % len(SYMBOLS)]


def colour(method: str) -> str:
    return METHODS[method].colour if method in METHODS else GREY


def symbol(method: str) -> str:
    """A method's marker, the same in every figure."""
    methods = list(dict.fromkeys([*_USUAL_METHODS, *METHODS, method]))
    return nth_symbol(methods.index(method))


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """Users' text for a title, tick or legend, where Plotly would read tags."""
    return html.escape(str(text), quote=False)


def panel_positions(count: int, per_row: int) -> list[PanelPosition]:
    return [PanelPosition(index // per_row + 1, index % per_row + 1) for index in range(count)]


def panels(titles: Sequence[str], per_row: int, **sharing: str | bool) -> tuple[go.Figure, list[PanelPosition]]:
    """A figure with a panel for each title, and each one's position."""
    positions = panel_positions(len(titles), per_row)
    rows = positions[-1].row
    columns = min(len(titles), per_row)
    spacing = {"horizontal_spacing": 0.02, "vertical_spacing": 0.3 / rows}
    figure = make_subplots(rows, columns, subplot_titles=titles, **spacing, **sharing)
    return figure.update_annotations(font_size=14), positions


def styled(figure: go.Figure, x: str | None = None, y: str | None = None, height: int = 340) -> go.Figure:
    """Give a figure the house style and its axis titles."""
    figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
        paper_bgcolor=CLEAR,
        plot_bgcolor=CLEAR,
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "title": None},
    )
    axes = {"gridcolor": faded(GREY, 0.2), "zeroline": False, "automargin": True}
    figure.update_xaxes(axes).update_yaxes(axes)
    if x:
        figure.update_xaxes(title=x)
    if y:
        figure.update_yaxes(title=y)
    return figure


def framed(figure: go.Figure, line_colour: str) -> go.Figure:
    """Draw a box in place of each panel's ticks and grid, for embeddings whose coordinates mean nothing."""
    frame = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True, "linecolor": line_colour}
    return figure.update_xaxes(frame).update_yaxes(frame)
