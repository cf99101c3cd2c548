"""Figures for the sensor sets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.methods import METHODS
from sdhc.plots import theme
from sdhc.reproduction.sensor_study import SensorStudy, Waveform

_PANELS_A_ROW = 4


def fold_accuracy(records: pd.DataFrame) -> go.Figure:
    """A marker for each run, with the methods side by side in each fold."""
    figure = go.Figure()
    for method, runs in records.groupby("method", sort=False):
        figure.add_scatter(
            x=[f"Fold {fold}" for fold in runs["fold"]],
            y=100 * runs["accuracy"],
            name=METHODS[method].label,
            offsetgroup=method,
            mode="markers",
            marker={"color": theme.colour(method), "symbol": theme.symbol(method), "size": 12},
            hovertemplate="%{y:.1f}%",
        )
    figure.update_layout(scattermode="group", scattergap=0.45, yaxis_range=[100 * records["accuracy"].min() - 5, 101])
    return theme.styled(figure, y="Accuracy on the held-out group (%)", height=320)


def representation_maps(study: SensorStudy, by_nuisance: bool = False) -> go.Figure:
    """Figure 7: a t-SNE panel for each method, of the same rows."""
    targets = np.array(study.targets)[study.map_targets]
    labels = np.array(study.map_nuisances) if by_nuisance else targets
    names = np.unique(labels) if by_nuisance else study.targets
    hover = np.array([f"{target}, {value}" for target, value in zip(targets, study.map_nuisances, strict=True)])
    figure, places = theme.panels([METHODS[method].label for method in study.maps], _PANELS_A_ROW)
    for (row, column), points in zip(places, map(np.array, study.maps.values()), strict=True):
        for at, name in enumerate(names):
            colour = theme.PALETTE[at % len(theme.PALETTE)]
            figure.add_scatter(
                x=points[labels == name, 0],
                y=points[labels == name, 1],
                mode="markers",
                marker={"color": colour, "symbol": theme.SYMBOLS[at % len(theme.SYMBOLS)], "size": 4},
                name=name,
                legendgroup=name,
                showlegend=(row, column) == (1, 1) and len(names) <= len(theme.PALETTE),
                hovertext=hover[labels == name],
                hoverinfo="text",
                row=row,
                col=column,
            )
    figure.update_xaxes(showticklabels=False, showgrid=False).update_yaxes(showticklabels=False, showgrid=False)
    return _finished(figure, 60 + 270 * places[-1][0])


def mode_waveforms(waveforms: Sequence[Waveform], nuisance: str) -> go.Figure:
    """Figure 9: a panel for each mode, with its mean, and its real windows or else their spread."""
    titles = [
        f"Mode {at + 1}<br><sup>{mode.rows:,} windows, mostly from {mode.nuisances} "
        f"{nuisance.split()[-1]}{'s' * (mode.nuisances > 1)}</sup>"
        for at, mode in enumerate(waveforms)
    ]
    figure, places = theme.panels(titles, _PANELS_A_ROW, shared_xaxes="all", shared_yaxes="all")
    for (row, column), mode in zip(places, waveforms, strict=True):
        for channel, mean in enumerate(mode.mean):
            name = "xyz"[channel] if len(mode.mean) > 1 else "signal"
            colour = theme.PALETTE[channel]
            line = go.Scatter(y=mean, line={"color": colour, "width": 2}, showlegend=(row, column) == (1, 1))
            for trace in (_around(mode, channel, colour), line):
                figure.add_trace(trace.update(name=name, legendgroup=name, mode="lines"), row, column)
    figure.update_xaxes(title="Sample", row=places[-1][0]).update_yaxes(title="Scaled signal", col=1)
    return _finished(figure, 110 + 200 * places[-1][0])


def _around(mode: Waveform, channel: int, colour: str) -> go.Scatter:
    mean = np.array(mode.mean[channel])
    spread = np.array(mode.spread[channel])
    time = np.arange(len(mean))
    quiet = {"showlegend": False, "hoverinfo": "skip"}
    if not mode.examples:
        band = {"fill": "toself", "fillcolor": theme.faded(colour, 0.2), "line": {"width": 0}}
        return go.Scatter(x=np.r_[time, time[::-1]], y=np.r_[mean + spread, (mean - spread)[::-1]], **band, **quiet)
    # One trace holds all the windows, with a gap after each.
    y = np.ravel([[*example[channel], np.nan] for example in mode.examples])
    line = {"color": theme.faded(colour, 0.25), "width": 1}
    return go.Scatter(x=np.arange(len(y)) % (len(mean) + 1), y=y, line=line, **quiet)


def _finished(figure: go.Figure, height: int) -> go.Figure:
    """The legend goes below, since the panels' titles are where the house style puts it."""
    theme.styled(figure, height=height)
    legend = {"y": 0, "yref": "container", "yanchor": "bottom", "itemsizing": "constant"}
    return figure.update_layout(legend=legend, margin={"t": 44})
