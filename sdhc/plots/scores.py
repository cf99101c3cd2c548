"""Figures of a comparison: accuracy, the shift curve, cells and losses."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.data.dataset import TESTS, Attribute
from sdhc.methods import METHODS
from sdhc.plots.theme import ACCURACY, GREY, TEST_LABELS, colour, faded, literal, nth_colour, panels, styled, symbol
from sdhc.runs.run import Run

PANELS_PER_ROW = 5
TEST_SHIFTS = (0, 0.5, 1)
"""Where tests 1, 2 and 3 lie on the shift curve."""
DASHES = ("solid", "dash", "dot")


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
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return float(np.mean(values)), spread


def band(
    rows: pd.DataFrame, x: str, y: str, name: str, line_colour: str, scale: float = 100, **style: Any
) -> list[dict]:
    """The traces of a mean line, over a band of one standard deviation where there is any spread."""
    grouped = rows.dropna(subset=y).groupby(x)[y]
    mean = scale * grouped.mean().astype(float)
    spread = scale * grouped.std().astype(float).fillna(0)
    xs = mean.index.tolist()
    shared = {"type": "scatter", "name": literal(name), "legendgroup": name}
    line = {
        **shared,
        "x": xs,
        "y": mean.round(4).tolist(),
        "mode": "lines+markers",
        "line": {"color": line_colour, "width": 2},
        **style,
    }
    if not spread.any():
        return [line]
    area = {
        **shared,
        "x": xs + xs[::-1],
        "y": [*(mean + spread), *(mean - spread)[::-1]],
        "mode": "none",
        "fill": "toself",
        "fillcolor": faded(line_colour, 0.15),
        "showlegend": False,
        "hoverinfo": "skip",
    }
    return [area, line]


def method_bands(table: pd.DataFrame, x: str, y: str, marker_size: int | list[int] = 7) -> list[dict]:
    traces = []
    for method, rows in table.groupby("method", sort=False):
        marker = {"symbol": symbol(method), "size": marker_size}
        traces += band(rows, x, y, METHODS[method].label, colour(method), marker=marker)
    return traces


def _limit_layout(limit: float | None) -> dict[str, Any]:
    """A dashed line across the plot at the limit, if it is known."""
    if limit is None:
        return {}
    place = {"xref": "paper", "y0": 100 * limit, "y1": 100 * limit, "x0": 0, "x1": 1}
    line = {"line": {"dash": "dash", "color": GREY, "width": 1.5}, "name": f"Limit {100 * limit:.1f}"}
    return {"shapes": [{"type": "line", "showlegend": True, **place, **line}]}


def accuracy_bars(runs: Sequence[Run], limit: float | None = None) -> go.Figure:
    """Each method on each test, with its standard deviation."""
    tests = tests_of(runs[0])
    traces = []
    for method, method_runs in by_method(runs).items():
        means, spreads = zip(*(mean_and_spread(method_runs, test) for test in tests), strict=True)
        errors = [100 * (spread or 0) for spread in spreads]
        traces.append(
            {
                "type": "bar",
                "name": literal(method_runs[0].label),
                "x": [TEST_LABELS[test] for test in tests],
                "y": [round(100 * mean, 2) for mean in means],
                "error_y": {"array": errors, "visible": len(method_runs) > 1, "color": GREY},
                "marker": {"color": colour(method)},
            }
        )
    layout = {**_limit_layout(limit), "yaxis": {"range": [0, 102]}}
    return styled(go.Figure(traces, layout), y=ACCURACY, height=280)


def shift_curve(table: pd.DataFrame, limit: float | None = None) -> go.Figure:
    """Each `method`'s `accuracy` against the `shift` of the correlation. The markers are tests 1-3."""
    marker_sizes = [9 if shift in TEST_SHIFTS else 0 for shift in sorted(set(table["shift"]))]
    x_axis = {"tickvals": TEST_SHIFTS, "ticktext": [TEST_LABELS[test] for test in TESTS], "showgrid": True}
    traces = method_bands(table, "shift", "accuracy", marker_sizes)
    layout = {**_limit_layout(limit), "xaxis": x_axis}
    return styled(go.Figure(traces, layout), y=ACCURACY, height=280)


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
    """A heatmap of each method's mean accuracy by cell, from `cell_table`."""
    methods = list(table["method"].unique())
    titles = [literal(METHODS[method].label) for method in methods]
    figure, positions = panels(titles, PANELS_PER_ROW, shared_yaxes=True)
    for method, position in zip(methods, positions, strict=True):
        rows = table[table["method"] == method]
        grid = 100 * rows.pivot_table(values="accuracy", index="group", columns="nuisance", sort=False)
        heatmap = go.Heatmap(
            x=list(map(literal, grid.columns)),
            y=list(map(literal, grid.index)),
            z=grid.round(1),
            zmin=40,
            zmax=100,
            colorscale=["#D55E00", "#F6E3C5", "#BFE0F2"],
            showscale=False,
            texttemplate="%{z:.0f}",
            xgap=2,
            ygap=2,
            name="",
        )
        figure.add_trace(heatmap, position.row, position.column)
    figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed", showgrid=False)
    return styled(figure, height=270 * positions[-1].row)


def loss_table(runs: Sequence[Run]) -> pd.DataFrame:
    """One row for each recorded value of each loss. They were recorded at even intervals of training."""
    records = []
    for run in runs:
        for loss, values in run.details["losses"].items():
            for count, value in enumerate(values, 1):
                step = round(run.details["steps"] * count / len(values))
                records.append({"method": run.config.method, "loss": loss, "step": step, "value": value})
    return pd.DataFrame(records)


def loss_curves(table: pd.DataFrame) -> go.Figure:
    """A panel for each method, with a line for each loss, from `loss_table`."""
    methods = list(table["method"].unique())
    losses = list(table["loss"].unique())
    titles = [literal(METHODS[method].label) for method in methods]
    figure, positions = panels(titles, PANELS_PER_ROW, shared_yaxes="all")
    in_legend = set()
    for (method, loss), rows in table.groupby(["method", "loss"], sort=False):
        index = losses.index(loss)
        curve = go.Scatter(
            x=rows["step"],
            y=rows["value"],
            mode="lines",
            line={"color": nth_colour(index), "dash": DASHES[index % len(DASHES)]},
            name=literal(loss),
            legendgroup=loss,
            showlegend=loss not in in_legend,
        )
        position = positions[methods.index(method)]
        figure.add_trace(curve, position.row, position.column)
        in_legend.add(loss)
    last_row = positions[-1].row
    styled(figure, height=60 + 230 * last_row).update_xaxes(title="Step", row=last_row)
    return figure.update_layout(legend={"yref": "container", "y": 1, "yanchor": "top"}, margin_t=60)
