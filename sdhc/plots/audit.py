"""The audit's figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from sdhc.auditing.result import HEADINGS, Audit
from sdhc.auditing.verdict import NOTABLE_NATS
from sdhc.methods import METHODS
from sdhc.plots import theme

MAX_MODES = 24
MIN_LABELLED_CELL_ROWS = 5
CAPTIONS = {
    "correlations": "Estimates, with 95% intervals. Left of the dashed line a tie is too weak to matter.",
    "mode_shares": "Bars that differ within a class show a hidden correlation; between classes, an attribute one.",
    "class_maps": "Each class, seen from where its modes (numbered) part best. Colour is the nuisance.",
    "methods": "Held-out examples, reweighted as if the correlation had changed. A falling line leans on the nuisance.",
}


def _short(text: str, max_length: int = 28) -> str:
    """Users' text, escaped, and with its middle cut out if it is long."""
    if len(text) > max_length:
        text = f"{text[: max_length - 8]}…{text[-7:]}"
    return theme.literal(text)


def correlations(audit: Audit) -> go.Figure:
    estimates = {"Hidden (cor_h)": audit.evidence.hidden, "Attribute": audit.evidence.attribute}
    values = np.array([estimate.value for estimate in estimates.values()])
    lows = np.array([estimate.low for estimate in estimates.values()])
    highs = np.array([estimate.high for estimate in estimates.values()])
    figure = go.Figure(
        go.Scatter(
            x=values,
            y=list(estimates),
            mode="markers+text",
            text=[f"{value:.3f}" for value in values],
            textposition="top center",
            cliponaxis=False,
            marker={"size": 11, "color": theme.PALETTE[0]},
            error_x={"array": highs - values, "arrayminus": values - lows},
            hoverinfo="skip",
        )
    )
    figure.add_vline(NOTABLE_NATS, line={"dash": "dash", "color": theme.GREY, "width": 1})
    x_max = max(1.1 * highs.max(), 0.1)
    figure.update_layout(xaxis_range=[-0.05 * x_max, x_max], yaxis_range=[-0.6, 1.8])
    return theme.styled(figure, "Mutual information with the nuisance (nats)", height=190)


def mode_shares(audit: Audit) -> go.Figure:
    """The nuisance's shares in each mode; of many modes, those in the classes with the most hidden correlation."""
    table = audit.mode_table
    cor_h_by_class = dict(zip(audit.examples.target.names, audit.evidence.by_class, strict=True))
    strongest_first = table["class"].map(cor_h_by_class).sort_values(ascending=False, kind="stable")
    shown = table.loc[strongest_first.index[:MAX_MODES]].sort_index()
    counts = np.array(shown["nuisance_counts"].tolist())
    starts_class = shown["class"] != shown["class"].shift()
    positions = np.arange(len(shown)) + 0.5 * starts_class.cumsum().to_numpy()  # Half a bar parts the classes.
    figure = go.Figure()
    for index, name in enumerate(audit.examples.nuisance.names):
        figure.add_bar(
            x=counts[:, index] / counts.sum(1),
            y=positions,
            orientation="h",
            name=_short(name),
            marker_color=theme.nth_colour(index),
            customdata=counts[:, index],
            hovertemplate="%{x:.0%}, %{customdata} examples",
        )
    theme.styled(figure, height=130 + 26 * len(shown))
    omission = f" ({len(shown)} of {len(table)} modes shown)" if len(shown) < len(table) else ""
    return figure.update_layout(
        barmode="stack",
        showlegend=counts.shape[1] <= len(theme.PALETTE),
        legend_traceorder="normal",
        xaxis={"tickformat": ".0%", "title": f"Share of each {_short(audit.examples.nuisance_name)}{omission}"},
        yaxis={
            "tickvals": positions,
            "ticktext": [*map(_short, shown["mode"])],
            "autorange": "reversed",
            "showgrid": False,
        },
    )


def class_maps(audit: Audit) -> go.Figure:
    """A scatter plot for each class. Colour and shape show the nuisance, and numbers mark the modes."""
    classes = dict(list(audit.maps.groupby("class", sort=False)))
    names = audit.examples.nuisance.names
    has_legend = len(names) <= len(theme.PALETTE)
    figure = make_subplots(1, len(classes), subplot_titles=[*map(_short, classes)], horizontal_spacing=0.03)
    figure.update_annotations(font_size=13)
    label_style = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.9)", "font": {"color": "#1B2430"}}
    in_legend: set[int] = set()
    for column, points in enumerate(classes.values(), start=1):
        for nuisance, group in points.groupby("nuisance"):
            dots = go.Scatter(
                x=group["across"],
                y=group["up"],
                mode="markers",
                name=_short(names[nuisance]),
                legendgroup=str(nuisance),
                showlegend=has_legend and nuisance not in in_legend,
                marker={
                    "color": theme.nth_colour(nuisance),
                    "symbol": theme.nth_symbol(nuisance),
                    "size": 5,
                    "opacity": 0.6,
                },
                customdata=group["mode"] + 1,
                hovertemplate="mode #%{customdata}",
            )
            figure.add_trace(dots, row=1, col=column)
            in_legend.add(nuisance)
        for mode, (x, y) in _label_positions(points):
            figure.add_annotation(x=x, y=y, text=f"#{mode + 1}", row=1, col=column, **label_style)
    theme.styled(figure, height=320)
    theme.framed(figure, theme.faded(theme.GREY, 0.4))
    return figure.update_layout(legend={"y": -0.03, "yanchor": "top", "itemsizing": "constant"})


def _label_positions(points: pd.DataFrame) -> Iterator[tuple[int, np.ndarray]]:
    """The medians of each mode's two largest cells, or of one if their labels would overlap."""
    if not points["mode"].any():  # A class's only mode needs no label.
        return
    cells = points.groupby(["mode", "nuisance"])[["across", "up"]]
    label_size = np.ptp(points[["across", "up"]], axis=0) / 8
    sizes = cells.size().sort_values(ascending=False).groupby("mode").head(2)
    labelled = sizes.index[sizes >= MIN_LABELLED_CELL_ROWS]
    for mode, medians in cells.median().loc[labelled].groupby("mode"):
        first, *others = medians.to_numpy()
        yield mode, first
        for other in others:
            if (abs(other - first) > label_size).any():
                yield mode, other


def methods(audit: Audit) -> go.Figure:
    """Each method's accuracy on each test, with its interval."""
    figure = go.Figure()
    rows = audit.comparison.to_dict("records")
    for index, row in enumerate(rows):
        offset = 0.04 * (index - (len(rows) - 1) / 2)  # Keeps the methods' error bars apart.
        figure.add_scatter(
            x=np.arange(len(HEADINGS)) + offset,
            y=[100 * row[test] for test in HEADINGS],
            error_y={"array": [100 * row[f"{test}_margin"] for test in HEADINGS], "thickness": 1, "width": 0},
            name=METHODS[row["method"]].label,
            marker={"color": theme.colour(row["method"]), "symbol": theme.symbol(row["method"]), "size": 9},
            hovertemplate="%{y:.1f}%",
        )
    figure.update_xaxes(tickvals=list(range(len(HEADINGS))), ticktext=list(HEADINGS.values()))
    lowest = 100 * min(row[test] - row[f"{test}_margin"] for row in rows for test in HEADINGS)
    highest = 100 * max(row[test] + row[f"{test}_margin"] for row in rows for test in HEADINGS)
    figure.update_yaxes(range=[max(lowest - 4, 0), min(highest + 4, 101)])
    return theme.styled(figure, y=theme.ACCURACY)
