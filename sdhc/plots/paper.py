"""The paper's figures, from the outcomes of `reproduce`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from sdhc.plots import theme
from sdhc.reproduction.entry import Condition
from sdhc.reproduction.outcome import CONDITION, Outcome
from sdhc.reproduction.score_formats import FORMATS

BOUNDARIES_PER_ROW = 3


def figure(outcome: Outcome) -> go.Figure | None:
    """None where the entry is only a table."""
    if outcome.entry.axis:
        return _lines(outcome)
    if not outcome.pictures:
        return None
    return _boundaries(outcome) if outcome.entry.picture == "boundary" else _assignments(outcome)


def against_published(outcomes: Sequence[Outcome]) -> go.Figure:
    """A panel for each outcome: every condition's first score, measured and as the paper prints it."""
    titles = [outcome.title for outcome in outcomes]
    figure = make_subplots(1, len(outcomes), shared_xaxes="all", shared_yaxes="all", subplot_titles=titles)
    for column, outcome in enumerate(outcomes, 1):
        rows = outcome.summary[outcome.summary["score"] == outcome.entry.scores[0]]
        labels = rows[CONDITION].mask(rows["ours"], "<i>" + rows[CONDITION] + " (ours)</i>")
        colours = [theme.colour(condition.method) for condition in outcome.entry.conditions]
        published = _means_trace("In the paper", labels, rows["paper_mean"], rows["paper_std"])
        published.update(marker={"symbol": "diamond-open", "color": theme.GREY, "size": 9})
        measured = _means_trace("Measured here", labels, rows["mean"], rows["std"])
        measured.update(marker={"color": colours, "size": 11})
        for trace in (published, measured):
            figure.add_trace(trace.update(showlegend=column == 1), row=1, col=column)
    theme.styled(figure, x=theme.ACCURACY, height=380).update_yaxes(autorange="reversed")
    return _with_legend_below(figure.update_traces(xhoverformat=".1f"))


def _means_trace(name: str, labels: pd.Series, means: pd.Series, stds: pd.Series) -> go.Scatter:
    error_bars = {"array": 100 * stds, "color": theme.faded(theme.GREY, 0.5), "width": 0}
    return go.Scatter(x=100 * means, y=labels, error_x=error_bars, mode="markers", name=name, legendgroup=name)


def _lines(outcome: Outcome) -> go.Figure:
    """A panel for each score, with a line for each condition along the entry's axis."""
    entry = outcome.entry
    assert entry.axis is not None
    same_scale = len({FORMATS[score].scale for score in entry.scores}) == 1
    titles = [theme.TEST_LABELS.get(score, FORMATS[score].heading) for score in entry.scores]
    figure = make_subplots(1, len(titles), shared_yaxes=same_scale, subplot_titles=titles)
    for condition in entry.conditions:
        for column, score in enumerate(entry.scores, 1):
            line = _line(outcome, condition, score).update(showlegend=column == len(titles))
            figure.add_trace(line, row=1, col=column)
    theme.styled(figure, height=400).update_xaxes(type="category", title=entry.axis.symbol)
    for column, score in enumerate(entry.scores, 1):
        has_own_axis = column == 1 or not same_scale
        if has_own_axis and FORMATS[score].scale == 100:
            figure.update_yaxes(title=theme.ACCURACY, col=column)
    return _with_legend_below(figure)


def _line(outcome: Outcome, condition: Condition, score: str) -> go.Scatter:
    summary = outcome.summary
    rows = summary[(summary[CONDITION] == condition.label) & (summary["score"] == score)]
    scale = FORMATS[score].scale
    colour = theme.colour(condition.method)
    symbol = theme.symbol(condition.method)
    mode_source = outcome.mode_source(condition)
    return go.Scatter(
        x=[f"{x:g}" for x in rows["x"]],
        y=rows["mean"] * scale,
        error_y={"array": rows["std"] * scale, "color": theme.faded(colour, 0.45), "thickness": 1, "width": 3},
        name=f"{condition.label} ({mode_source})" if mode_source else condition.label,
        mode="lines+markers",
        line={"color": colour, "dash": "dash" if condition.ours else "solid", "width": 2},
        marker={"symbol": f"{symbol}-open" if condition.ours else symbol, "size": 8},
        legendgroup=condition.label,
        yhoverformat=f".{FORMATS[score].digits}f",
    )


def _boundaries(outcome: Outcome) -> go.Figure:
    """A panel for each condition, from `measures.boundary`."""
    labels = [condition.label for condition in _pictured_conditions(outcome)]
    pictures = [outcome.pictures[label] for label in labels]
    positions = theme.panel_positions(len(labels), BOUNDARIES_PER_ROW)
    figure = make_subplots(
        positions[-1].row,
        BOUNDARIES_PER_ROW,
        shared_xaxes="all",
        shared_yaxes="all",
        subplot_titles=labels,
        vertical_spacing=0.12,
    )
    for picture, position in zip(pictures, positions, strict=True):
        figure.add_trace(_probability_heatmap(picture), *position)
        for target, name in enumerate(("Class A", "Class B")):
            dots = _dots(picture["points"], np.array(picture["target"]) == target, target, name)
            figure.add_trace(dots.update(showlegend=position == positions[0]), *position)
    left, *_, right = pictures[0]["across"]
    bottom, *_, top = pictures[0]["up"]
    theme.styled(figure, height=440)
    figure.update_xaxes(range=[left, right], showgrid=False, dtick=1)
    figure.update_yaxes(range=[bottom, top], showgrid=False, dtick=1)
    return _with_legend_below(figure)


def _probability_heatmap(picture: dict[str, Any]) -> go.Heatmap:
    first, second = theme.PALETTE[:2]
    return go.Heatmap(
        x=picture["across"],
        y=picture["up"],
        z=picture["chance"],
        zmin=0,
        zmax=1,
        colorscale=[[0, theme.faded(first, 0.3)], [0.5, theme.faded(theme.GREY, 0.1)], [1, theme.faded(second, 0.3)]],
        zsmooth="best",
        showscale=False,
        hoverinfo="skip",
    )


def _assignments(outcome: Outcome) -> go.Figure:
    """The same points coloured by true mode, by nuisance and by each discovery, from `measures.assignment`."""
    first = next(iter(outcome.pictures.values()))
    panels = {"True modes": first["true"], "Nuisance": first["nuisance"]}
    for condition in _pictured_conditions(outcome):
        found = outcome.pictures[condition.label]["found"]
        panels[outcome.mode_source(condition)] = [f"cluster {mode + 1}" for mode in found]
    figure = make_subplots(
        1, len(panels), shared_xaxes="all", shared_yaxes="all", subplot_titles=list(panels), horizontal_spacing=0.03
    )
    for column, labels in enumerate(panels.values(), 1):
        for index, name in enumerate(dict.fromkeys(labels)):
            figure.add_trace(_dots(first["points"], np.array(labels) == name, index, name), row=1, col=column)
    theme.styled(figure, height=270)
    theme.framed(figure, theme.GREY)
    return _with_legend_below(figure).update_layout(showlegend=False)


def _pictured_conditions(outcome: Outcome) -> list[Condition]:
    """A condition whose first run diverged has no picture."""
    return [condition for condition in outcome.entry.conditions if condition.label in outcome.pictures]


def _dots(points: list[list[float]], selected: np.ndarray, style: int, name: str) -> go.Scatter:
    x, y = np.array(points)[selected].T
    marker = {"color": theme.nth_colour(style), "symbol": theme.nth_symbol(style), "size": 4}
    return go.Scatter(x=x, y=y, mode="markers", marker=marker, name=name, legendgroup=name, hoverinfo="name")


def _with_legend_below(figure: go.Figure) -> go.Figure:
    return figure.update_annotations(font_size=13).update_layout(legend={"y": 0, "yref": "container"})
