"""Figures of one setting varied, and of the modes that a run found."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.discovery import DISCOVERIES
from sdhc.plots.scores import ACCURACY, band, method_bands
from sdhc.plots.theme import GREY, PALETTE, SYMBOLS, TEST_LABELS, literal, styled

CLUSTER_LABELS = {"ari": "ARI", "nmi": "NMI", "silhouette": "Silhouette"}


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
    percent = scores is TEST_LABELS
    traces = []
    for at, (score, name) in enumerate(scores.items()):
        if score in table and table[score].notna().any():
            ink = PALETTE[(at if percent else at + 3) % len(PALETTE)]
            marker = {"symbol": SYMBOLS[at]}
            traces += band(table, setting, score, name, ink, 100 if percent else 1, marker=marker, showlegend=True)
    return styled(go.Figure(traces, layout), label, ACCURACY if percent else "Score", height=250)


def count_layout(chosen: int | None, most: int) -> dict[str, Any]:
    """An axis of mode counts, with the chosen one marked."""
    mark = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    marks = [mark | {"line": {"color": GREY, "dash": "dash", "width": 1.5}}] if chosen else []
    return {"xaxis": {"dtick": 1, "range": [0.7, most + 0.3]}, "shapes": marks}


def count_curve(curves: pd.DataFrame, score: str, label: str, names: Sequence[str], **layout: Any) -> go.Figure:
    """The elbow or the BIC of `kmeans.count_curves`, one line a target value."""
    traces = [
        trace
        for at, rows in curves.groupby("value")
        for trace in band(
            rows, "count", score, names[at], PALETTE[(at + 6) % len(PALETTE)], 1, marker={"symbol": SYMBOLS[at % 8]}
        )
    ]
    return styled(go.Figure(traces, layout), "Modes in each class", label, height=250)


def discovery_label(name: str) -> str:
    found = DISCOVERIES[name]
    return found.label if found.from_paper else f"{found.label} (not from the paper)"


def discovery_bars(table: pd.DataFrame, score: str, label: str, scale: float = 100) -> go.Figure:
    grouped = scale * table.astype({score: float}).groupby("discovery", sort=False)[score].agg(["mean", "std"])
    traces = []
    for paper, name, ink in ((False, "Not from the paper", PALETTE[2]), (True, "From the paper", PALETTE[0])):
        own = grouped[[DISCOVERIES[one].from_paper == paper for one in grouped.index]]
        names = [literal(DISCOVERIES[one].label) for one in own.index]
        spread = {"array": own["std"], "color": GREY}
        traces.append(go.Bar(x=own["mean"], y=names, error_x=spread, orientation="h", name=name, marker_color=ink))
    return styled(go.Figure(traces), label, height=110 + 30 * len(grouped)).update_yaxes(autorange="reversed")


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
