"""One look for every figure. Backgrounds are clear and lines are mid-grey, so a figure suits light and dark pages."""

import html
from collections.abc import Sequence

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


def colour(method: str) -> str:
    return METHODS[method].colour if method in METHODS else GREY


def symbol(method: str) -> str:
    """A method's marker, the same in every figure."""
    first = ["base", "a-cmi", "sd-hc", "sd-hc-t", "limit", "sd-hc-plus"]
    return SYMBOLS[list(dict.fromkeys([*first, *METHODS, method])).index(method) % len(SYMBOLS)]


def faded(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """Users' text for a title, tick or legend, where Plotly would read tags."""
    return html.escape(str(text), quote=False)


def panels(titles: Sequence[str], across: int, **sharing: str | bool) -> tuple[go.Figure, list[tuple[int, int]]]:
    """A figure with a panel for each title, and each one's row and column."""
    places = [(at // across + 1, at % across + 1) for at in range(len(titles))]
    rows = places[-1][0]
    columns = min(len(titles), across)
    spacing = {"horizontal_spacing": 0.02, "vertical_spacing": 0.3 / rows}
    figure = make_subplots(rows, columns, subplot_titles=titles, **spacing, **sharing)
    return figure.update_annotations(font_size=14), places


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
    figure.update_xaxes(axes | ({"title": x} if x else {}))
    figure.update_yaxes(axes | ({"title": y} if y else {}))
    return figure
