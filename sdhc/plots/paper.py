"""The paper's figures, from the outcomes of `reproduce`."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from sdhc.plots import theme
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.scores import SCORES


def figure(outcome: Outcome) -> go.Figure | None:
    """None where the entry is only a table."""
    if outcome.entry.axis:
        return _lines(outcome)
    draw = {"boundary": _boundaries, "assignment": _assignments}.get(outcome.entry.picture or "")
    return draw(outcome) if draw and outcome.pictures else None


def against_print(outcomes: Sequence[Outcome]) -> go.Figure:
    """A panel for each outcome: every row's first score, measured and as the paper prints it."""
    figure = make_subplots(1, len(outcomes), "all", "all", subplot_titles=[one.title for one in outcomes])
    for column, outcome in enumerate(outcomes, 1):
        rows = outcome.summary[outcome.summary["score"] == outcome.entry.scores[0]]
        labels = rows["arm"].where(~rows["ours"], "<i>" + rows["arm"] + " (ours)</i>")
        colours = [theme.colour(arm.method) for arm in outcome.entry.arms]
        for name, prefix, marker in (
            ("In the paper", "paper_", {"symbol": "diamond-open", "color": theme.GREY, "size": 9}),
            ("Measured here", "", {"color": colours, "size": 11}),
        ):
            spread = {"array": 100 * rows[f"{prefix}std"], "color": theme.faded(theme.GREY, 0.5), "width": 0}
            dots = go.Scatter(x=100 * rows[f"{prefix}mean"], y=labels, error_x=spread, mode="markers", marker=marker)
            figure.add_trace(dots.update(name=name, legendgroup=name, showlegend=column == 1), 1, column)
    theme.styled(figure, x="Accuracy (%)", height=380).update_yaxes(autorange="reversed")
    return _finished(figure.update_traces(xhoverformat=".1f"))


def _lines(outcome: Outcome) -> go.Figure:
    entry = outcome.entry
    summary = outcome.summary
    assert entry.axis is not None
    scales = {SCORES[name].scale for name in entry.scores}
    titles = [theme.TEST_LABELS.get(name, SCORES[name].heading) for name in entry.scores]
    figure = make_subplots(1, len(titles), shared_yaxes=len(scales) == 1, subplot_titles=titles)
    for arm in entry.arms:
        colour = theme.colour(arm.method)
        modes = outcome.modes(arm)
        for column, name in enumerate(entry.scores, 1):
            rows = summary[(summary["arm"] == arm.label) & (summary["score"] == name)]
            scale = SCORES[name].scale
            line = go.Scatter(
                x=[f"{x:g}" for x in rows["x"]],
                y=rows["mean"] * scale,
                error_y={"array": rows["std"] * scale, "color": theme.faded(colour, 0.45), "thickness": 1, "width": 3},
                name=f"{arm.label} ({modes})" if modes else arm.label,
                mode="lines+markers",
                line={"color": colour, "dash": "dash" if arm.ours else "solid", "width": 2},
                marker={"symbol": theme.symbol(arm.method) + "-open" * arm.ours, "size": 8},
                legendgroup=arm.label,
                showlegend=column == len(titles),
                yhoverformat=f".{SCORES[name].digits}f",
            )
            figure.add_trace(line, 1, column)
    theme.styled(figure, height=400).update_xaxes(type="category", title=entry.axis.symbol)
    for column, name in enumerate(entry.scores, 1):
        if SCORES[name].scale == 100 and (column == 1 or len(scales) > 1):
            figure.update_yaxes(title="Accuracy (%)", col=column)
    return _finished(figure)


def _boundaries(outcome: Outcome) -> go.Figure:
    arms = [arm for arm in outcome.entry.arms if arm.label in outcome.pictures]
    titles = [arm.label for arm in arms]
    figure = make_subplots(-(-len(arms) // 3), 3, "all", "all", subplot_titles=titles, vertical_spacing=0.12)
    first, second = theme.PALETTE[:2]
    shades = [[0, theme.faded(first, 0.3)], [0.5, theme.faded(theme.GREY, 0.1)], [1, theme.faded(second, 0.3)]]
    for at, arm in enumerate(arms):
        picture = outcome.pictures[arm.label]
        place = (at // 3 + 1, at % 3 + 1)
        plane = {"x": picture["across"], "y": picture["up"], "z": picture["chance"], "zmin": 0, "zmax": 1}
        figure.add_trace(
            go.Heatmap(plane, colorscale=shades, zsmooth="best", showscale=False, hoverinfo="skip"), *place
        )
        for value, name in enumerate(("Class A", "Class B")):
            chosen = np.array(picture["target"]) == value
            figure.add_trace(_dots(picture["points"], chosen, value, name).update(showlegend=at == 0), *place)
    left, *_, right = picture["across"]
    low, *_, high = picture["up"]
    theme.styled(figure, height=440).update_xaxes(range=[left, right], showgrid=False, dtick=1)
    figure.update_yaxes(range=[low, high], showgrid=False, dtick=1)
    return _finished(figure)


def _assignments(outcome: Outcome) -> go.Figure:
    first = next(iter(outcome.pictures.values()))
    panels = {"True modes": first["true"], "Nuisance": first["nuisance"]}
    for arm in outcome.entry.arms:
        if arm.label in outcome.pictures:
            panels[outcome.modes(arm)] = [f"cluster {mode + 1}" for mode in outcome.pictures[arm.label]["found"]]
    figure = make_subplots(1, len(panels), "all", "all", subplot_titles=list(panels), horizontal_spacing=0.03)
    for column, labels in enumerate(panels.values(), 1):
        for index, name in enumerate(dict.fromkeys(labels)):
            figure.add_trace(_dots(first["points"], np.array(labels) == name, index, name), 1, column)
    frame = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True, "linecolor": theme.GREY}
    theme.styled(figure, height=270).update_xaxes(frame).update_yaxes(frame)
    return _finished(figure).update_layout(showlegend=False)


def _dots(points: list[list[float]], chosen: np.ndarray, index: int, name: str) -> go.Scatter:
    x, y = np.array(points)[chosen].T
    marker = {"color": theme.PALETTE[index], "symbol": theme.SYMBOLS[index], "size": 4}
    return go.Scatter(x=x, y=y, mode="markers", marker=marker, name=name, legendgroup=name, hoverinfo="name")


def _finished(figure: go.Figure) -> go.Figure:
    return figure.update_annotations(font_size=13).update_layout(legend={"y": 0, "yref": "container"})
