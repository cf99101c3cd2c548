"""Figures of one setting varied, and of the modes that a run found."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.discovery import DISCOVERIES
from sdhc.plots.scores import band, method_bands
from sdhc.plots.theme import ACCURACY, GREY, PALETTE, TEST_LABELS, literal, nth_colour, nth_symbol, styled

CLUSTER_LABELS = {"ari": "ARI", "nmi": "NMI", "silhouette": "Silhouette"}
# These figures stand side by side, so each starts at its own place in the palette.
FIRST_CLUSTER_COLOUR = 3
FIRST_CLASS_COLOUR = 6


def methods_along(table: pd.DataFrame, setting: str, label: str, score: str, values: Sequence[float]) -> go.Figure:
    """One line a method. The axis spans all `values`, so it stays put as runs come in."""
    traces = method_bands(table, setting, score)
    if "limit" in table:
        traces += band(table, setting, "limit", "Limit", GREY, mode="lines", line={"color": GREY, "dash": "dash"})
    margin = 0.03 * (max(values) - min(values))
    axis = {"range": [min(values) - margin, max(values) + margin], "tickvals": list(values)}
    return styled(go.Figure(traces, {"xaxis": axis}), label, ACCURACY, height=400)


def scores_along(table: pd.DataFrame, setting: str, label: str, scores: Mapping[str, str], **layout: Any) -> go.Figure:
    """One line a score: accuracies in percent, or the clustering metrics."""
    are_accuracies = scores is TEST_LABELS
    scale = 100 if are_accuracies else 1
    first_colour = 0 if are_accuracies else FIRST_CLUSTER_COLOUR
    traces = []
    for index, (score, name) in enumerate(scores.items()):
        if score in table and table[score].notna().any():
            colour = nth_colour(first_colour + index)
            marker = {"symbol": nth_symbol(index)}
            traces += band(table, setting, score, name, colour, scale, marker=marker, showlegend=True)
    return styled(go.Figure(traces, layout), label, ACCURACY if are_accuracies else "Score", height=250)


def count_layout(chosen: int | None, max_count: int) -> dict[str, Any]:
    """An axis of mode counts, with the chosen one marked."""
    shapes = []
    if chosen:
        line = {"color": GREY, "dash": "dash", "width": 1.5}
        shapes.append({"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1, "line": line})
    return {"xaxis": {"dtick": 1, "range": [0.7, max_count + 0.3]}, "shapes": shapes}


def count_curve(curves: pd.DataFrame, score: str, label: str, names: Sequence[str], **layout: Any) -> go.Figure:
    """The elbow or the BIC of `kmeans.count_curves`, one line a target value."""
    traces = []
    for target, rows in curves.groupby("value"):
        colour = nth_colour(FIRST_CLASS_COLOUR + target)
        traces += band(rows, "count", score, names[target], colour, scale=1, marker={"symbol": nth_symbol(target)})
    return styled(go.Figure(traces, layout), "Modes in each class", label, height=250)


def discovery_label(name: str) -> str:
    discovery = DISCOVERIES[name]
    return discovery.label if discovery.from_paper else f"{discovery.label} (not from the paper)"


def discovery_bars(table: pd.DataFrame, score: str, label: str, scale: float = 100) -> go.Figure:
    """Each discovery's mean score and its standard deviation, with ours set apart from the paper's."""
    summary = scale * table.astype({score: float}).groupby("discovery", sort=False)[score].agg(["mean", "std"])
    from_paper = np.array([DISCOVERIES[name].from_paper for name in summary.index], bool)
    traces = [
        _discovery_trace(summary[~from_paper], "Not from the paper", PALETTE[2]),
        _discovery_trace(summary[from_paper], "From the paper", PALETTE[0]),
    ]
    return styled(go.Figure(traces), label, height=110 + 30 * len(summary)).update_yaxes(autorange="reversed")


def _discovery_trace(summary: pd.DataFrame, name: str, colour: str) -> go.Bar:
    labels = [literal(DISCOVERIES[discovery].label) for discovery in summary.index]
    error_bars = {"array": summary["std"], "color": GREY}
    return go.Bar(x=summary["mean"], y=labels, error_x=error_bars, orientation="h", name=name, marker_color=colour)


def share_grid(
    counts: Sequence[Sequence[int]], rows: Sequence[str], columns: Sequence[str], x: str, y: str
) -> go.Figure:
    """How each row's count divides among the columns, in percent."""
    table = np.array(counts, float)
    shares = 100 * table / np.maximum(table.sum(1, keepdims=True), 1)
    grid = go.Heatmap(
        z=shares.round(1),
        x=list(map(literal, columns)),
        y=list(map(literal, rows)),
        text=[[f"{share:.0f}" if share >= 0.5 else "" for share in row] for row in shares],
        texttemplate="%{text}",
        colorscale=["#EDF2F7", PALETTE[0]],
        zmin=0,
        zmax=100,
        showscale=False,
        xgap=2,
        ygap=2,
        name="",
    )
    figure = styled(go.Figure(grid), literal(x), literal(y), height=max(260, 90 + 17 * len(table)))
    return figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed", showgrid=False)
