"""Figures for the sensor sets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdhc.methods import METHODS
from sdhc.plots import theme
from sdhc.reproduction.sensor_study import SensorStudy, Waveform

PANELS_PER_ROW = 4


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
    figure, positions = theme.panels([METHODS[method].label for method in study.maps], PANELS_PER_ROW)
    for (row, column), points in zip(positions, map(np.array, study.maps.values()), strict=True):
        for index, name in enumerate(names):
            selected = labels == name
            figure.add_scatter(
                x=points[selected, 0],
                y=points[selected, 1],
                mode="markers",
                marker={"color": theme.nth_colour(index), "symbol": theme.nth_symbol(index), "size": 4},
                name=name,
                legendgroup=name,
                showlegend=(row, column) == (1, 1) and len(names) <= len(theme.PALETTE),
                hovertext=hover[selected],
                hoverinfo="text",
                row=row,
                col=column,
            )
    figure.update_xaxes(showticklabels=False, showgrid=False).update_yaxes(showticklabels=False, showgrid=False)
    return _with_legend_below(figure, 60 + 270 * positions[-1].row)


def mode_waveforms(waveforms: Sequence[Waveform], nuisance: str) -> go.Figure:
    """Figure 9: a panel for each mode, with its mean, and its real windows or else their spread."""
    titles = [_waveform_title(number, mode, nuisance) for number, mode in enumerate(waveforms, 1)]
    figure, positions = theme.panels(titles, PANELS_PER_ROW, shared_xaxes="all", shared_yaxes="all")
    for (row, column), mode in zip(positions, waveforms, strict=True):
        for channel, mean in enumerate(mode.mean):
            name = "xyz"[channel] if len(mode.mean) > 1 else "signal"
            colour = theme.PALETTE[channel]
            line = go.Scatter(y=mean, line={"color": colour, "width": 2}, showlegend=(row, column) == (1, 1))
            for trace in (_variation(mode, channel, colour), line):
                figure.add_trace(trace.update(name=name, legendgroup=name, mode="lines"), row, column)
    figure.update_xaxes(title="Sample", row=positions[-1].row).update_yaxes(title="Scaled signal", col=1)
    return _with_legend_below(figure, 110 + 200 * positions[-1].row)


def _waveform_title(number: int, mode: Waveform, nuisance: str) -> str:
    noun = nuisance.split()[-1]
    if mode.nuisances > 1:
        noun += "s"
    return f"Mode {number}<br><sup>{mode.rows:,} windows, mostly from {mode.nuisances} {noun}</sup>"


def _variation(mode: Waveform, channel: int, colour: str) -> go.Scatter:
    """What is drawn behind a channel's mean: its real windows, or else a band of one standard deviation."""
    mean = np.array(mode.mean[channel])
    unlabelled = {"showlegend": False, "hoverinfo": "skip"}
    if not mode.examples:
        spread = np.array(mode.spread[channel])
        time = np.arange(len(mean))
        x = np.concatenate([time, time[::-1]])
        y = np.concatenate([mean + spread, (mean - spread)[::-1]])
        return go.Scatter(x=x, y=y, fill="toself", fillcolor=theme.faded(colour, 0.2), line={"width": 0}, **unlabelled)
    # One trace holds all the windows, with a gap after each.
    y = np.ravel([[*example[channel], np.nan] for example in mode.examples])
    line = {"color": theme.faded(colour, 0.25), "width": 1}
    x = np.tile(np.arange(len(mean) + 1), len(mode.examples))
    return go.Scatter(x=x, y=y, line=line, **unlabelled)


def _with_legend_below(figure: go.Figure, height: int) -> go.Figure:
    """The legend goes below, since the panels' titles are where the house style puts it."""
    theme.styled(figure, height=height)
    legend = {"y": 0, "yref": "container", "yanchor": "bottom", "itemsizing": "constant"}
    return figure.update_layout(legend=legend, margin={"t": 44})
