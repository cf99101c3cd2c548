"""Figures of a comparison: accuracy, the shift curve, cells and losses."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.data.dataset import Attribute
from sdhc.methods import METHODS
from sdhc.plots.theme import GREY, PALETTE, TEST_LABELS, colour, faded, literal, panels, styled, symbol
from sdhc.runs.run import Run

ACCURACY = "Accuracy (%)"
PER_ROW = 5


def by_method(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.config.method, []).append(run)
    return groups


def tests_of(run: Run) -> list[str]:
    return [name for name in TEST_LABELS if name in run.scores]


def mean_and_spread(runs: Sequence[Run], score: str) -> tuple[float, float | None]:
    """Over seeds and folds. One run has no spread."""
    values = [run.scores[score] for run in runs]
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None


def band(rows: pd.DataFrame, x: str, y: str, name: str, ink: str, scale: float = 100, **style: Any) -> list[dict]:
    """The traces of a mean line, over a band of one standard deviation."""
    grouped = rows.dropna(subset=y).groupby(x)[y]
    mean = scale * grouped.mean().astype(float)
    spread = scale * grouped.std().astype(float).fillna(0)
    at = mean.index.tolist()
    shared = {"type": "scatter", "name": literal(name), "legendgroup": name}
    outline = {"x": at + at[::-1], "y": [*(mean + spread), *(mean - spread)[::-1]], "mode": "none", "fill": "toself"}
    line = {"x": at, "y": mean.round(4).tolist(), "mode": "lines+markers", "line": {"color": ink, "width": 2}}
    area = shared | outline | {"fillcolor": faded(ink, 0.15), "showlegend": False, "hoverinfo": "skip"}
    return [area] * bool(spread.any()) + [shared | line | style]


def method_bands(table: pd.DataFrame, x: str, y: str, size: Any = 7, **style: Any) -> list[dict]:
    return [
        trace
        for name, rows in table.groupby("method", sort=False)
        for trace in band(
            rows, x, y, METHODS[name].label, colour(name), marker={"symbol": symbol(name), "size": size}, **style
        )
    ]


def _limit_line(limit: float | None) -> dict[str, Any]:
    if limit is None:
        return {}
    place = {"xref": "paper", "y0": 100 * limit, "y1": 100 * limit, "x0": 0, "x1": 1}
    line = {"line": {"dash": "dash", "color": GREY, "width": 1.5}, "name": f"Limit {100 * limit:.1f}"}
    return {"shapes": [{"type": "line", "showlegend": True, **place, **line}]}


def accuracy_bars(runs: Sequence[Run], limit: float | None = None) -> go.Figure:
    """Each method on each test, with its standard deviation."""
    tests = tests_of(runs[0])
    traces = []
    for name, own in by_method(runs).items():
        means, spreads = zip(*(mean_and_spread(own, test) for test in tests), strict=True)
        traces.append(
            {
                "type": "bar",
                "name": literal(own[0].label),
                "x": [TEST_LABELS[test] for test in tests],
                "y": [round(100 * mean, 2) for mean in means],
                "error_y": {"array": [100 * (one or 0) for one in spreads], "visible": len(own) > 1, "color": GREY},
                "marker": {"color": colour(name)},
            }
        )
    return styled(go.Figure(traces, _limit_line(limit) | {"yaxis": {"range": [0, 102]}}), y=ACCURACY, height=280)


def shift_curve(table: pd.DataFrame, limit: float | None = None) -> go.Figure:
    """From `exploring.shift_table`. The markers are tests 1-3."""
    sizes = [9 * (shift in (0, 0.5, 1)) for shift in sorted(set(table["shift"]))]
    ticks = {"tickvals": [0, 0.5, 1], "ticktext": list(TEST_LABELS.values())[:3], "showgrid": True}
    figure = go.Figure(method_bands(table, "shift", "accuracy", sizes), _limit_line(limit) | {"xaxis": ticks})
    return styled(figure, y=ACCURACY, height=280)


def cell_table(runs: Sequence[Run], target: Attribute, nuisance: Attribute) -> pd.DataFrame:
    """Test accuracy in each (mode, nuisance) cell, or each (target, nuisance) one where modes are unknown."""
    records = [
        {"method": run.config.method, "seed": run.config.seed, "group": group, "nuisance": value, "accuracy": accuracy}
        for run in runs
        for group, row in zip(target.modes or target.values, run.details["cells"], strict=False)
        for value, accuracy in zip(nuisance.values, row, strict=False)
        if accuracy is not None
    ]
    return pd.DataFrame(records)


def cell_grid(table: pd.DataFrame) -> go.Figure:
    """From `cell_table`. Each method's mean."""
    methods = list(table["method"].unique())
    figure, places = panels([literal(METHODS[name].label) for name in methods], PER_ROW, shared_yaxes=True)
    for name, place in zip(methods, places, strict=True):
        grid = 100 * table[table["method"] == name].pivot_table("accuracy", "group", "nuisance", sort=False)
        labels = {"x": list(map(literal, grid.columns)), "y": list(map(literal, grid.index))}
        scale = {"colorscale": ["#D55E00", "#F6E3C5", "#BFE0F2"], "zmin": 40, "zmax": 100, "showscale": False}
        figure.add_heatmap(
            z=grid.round(1),
            texttemplate="%{z:.0f}",
            xgap=2,
            ygap=2,
            name="",
            row=place[0],
            col=place[1],
            **labels,
            **scale,
        )
    figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed", showgrid=False)
    return styled(figure, height=270 * places[-1][0])


def loss_table(runs: Sequence[Run]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": run.config.method,
            "loss": name,
            "step": round(run.details["steps"] * at / len(values)),
            "value": one,
        }
        for run in runs
        for name, values in run.details["losses"].items()
        for at, one in enumerate(values, 1)
    )


def loss_curves(table: pd.DataFrame) -> go.Figure:
    """From `loss_table`."""
    methods = list(table["method"].unique())
    losses = list(table["loss"].unique())
    figure, places = panels([literal(METHODS[name].label) for name in methods], PER_ROW, shared_yaxes="all")
    rows = places[-1][0]
    named = set()
    for (method, loss), own in table.groupby(["method", "loss"], sort=False):
        at = losses.index(loss)
        row, column = places[methods.index(method)]
        line = {"color": PALETTE[at % len(PALETTE)], "dash": ("solid", "dash", "dot")[at % 3]}
        legend = {"name": literal(loss), "legendgroup": loss, "showlegend": loss not in named}
        figure.add_scatter(x=own["step"], y=own["value"], mode="lines", line=line, row=row, col=column, **legend)
        named.add(loss)
    styled(figure, height=60 + 230 * rows).update_xaxes(title="Step", row=rows)
    return figure.update_layout(legend={"yref": "container", "y": 1, "yanchor": "top"}, margin_t=60)
