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
CAPTIONS = {
    "correlations": "Estimates, with 95% intervals. Left of the dashed line a tie is too weak to matter.",
    "mode_shares": "Bars that differ within a class show a hidden correlation; between classes, an attribute one.",
    "class_maps": "Each class, seen from where its modes (numbered) part best. Colour is the nuisance.",
    "methods": "Held-out examples, reweighted as if the correlation had changed. A falling line leans on the nuisance.",
}


def _short(text: str, most: int = 28) -> str:
    return theme.literal(text if len(text) <= most else f"{text[: most - 8]}…{text[-7:]}")


def correlations(audit: Audit) -> go.Figure:
    found = {"Hidden (cor_h)": audit.evidence.hidden, "Attribute": audit.evidence.attribute}
    value, low, high = np.array([[one.value, one.low, one.high] for one in found.values()]).T
    figure = go.Figure(
        go.Scatter(
            x=value,
            y=list(found),
            mode="markers+text",
            text=[f"{one:.3f}" for one in value],
            textposition="top center",
            cliponaxis=False,
            marker={"size": 11, "color": theme.PALETTE[0]},
            error_x={"array": high - value, "arrayminus": value - low},
            hoverinfo="skip",
        )
    )
    figure.add_vline(NOTABLE_NATS, line={"dash": "dash", "color": theme.GREY, "width": 1})
    reach = max(1.1 * high.max(), 0.1)
    figure.update_layout(xaxis_range=[-0.05 * reach, reach], yaxis_range=[-0.6, 1.8])
    return theme.styled(figure, "Mutual information with the nuisance (nats)", height=190)


def mode_shares(audit: Audit) -> go.Figure:
    """The nuisance's shares in each mode; of many modes, those in the classes with the most hidden correlation."""
    table = audit.mode_table
    ties = table["class"].map(dict(zip(audit.examples.target.names, audit.evidence.by_class, strict=True)))
    shown = table.loc[ties.sort_values(ascending=False, kind="stable").index[:MAX_MODES]].sort_index()
    counts = np.array(shown["nuisance_counts"].tolist())
    places = np.arange(len(shown)) + 0.5 * (shown["class"] != shown["class"].shift()).cumsum().to_numpy()
    figure = go.Figure()
    for at, name in enumerate(audit.examples.nuisance.names):
        figure.add_bar(
            x=counts[:, at] / counts.sum(1),
            y=places,
            orientation="h",
            name=_short(name),
            marker_color=theme.PALETTE[at % len(theme.PALETTE)],
            customdata=counts[:, at],
            hovertemplate="%{x:.0%}, %{customdata} examples",
        )
    theme.styled(figure, height=130 + 26 * len(shown))
    more = f" ({len(shown)} of {len(table)} modes shown)" if len(shown) < len(table) else ""
    return figure.update_layout(
        barmode="stack",
        showlegend=counts.shape[1] <= len(theme.PALETTE),
        legend_traceorder="normal",
        xaxis={"tickformat": ".0%", "title": f"Share of each {_short(audit.examples.nuisance_name)}{more}"},
        yaxis={
            "tickvals": places,
            "ticktext": [*map(_short, shown["mode"])],
            "autorange": "reversed",
            "showgrid": False,
        },
    )


def class_maps(audit: Audit) -> go.Figure:
    """Colour and shape show the nuisance, and numbers stand on the modes."""
    classes = dict(list(audit.maps.groupby("class", sort=False)))
    names = audit.examples.nuisance.names
    figure = make_subplots(1, len(classes), subplot_titles=[*map(_short, classes)], horizontal_spacing=0.03)
    figure.update_annotations(font_size=13)
    listed: set[int] = set()
    for column, points in enumerate(classes.values(), start=1):
        for value, own in points.groupby("nuisance"):
            colour = theme.PALETTE[value % len(theme.PALETTE)]
            symbol = theme.SYMBOLS[value % len(theme.SYMBOLS)]
            dots = go.Scatter(
                x=own["across"],
                y=own["up"],
                mode="markers",
                name=_short(names[value]),
                legendgroup=str(value),
                showlegend=value not in listed and len(names) <= len(theme.PALETTE),
                marker={"color": colour, "symbol": symbol, "size": 5, "opacity": 0.6},
                customdata=own["mode"] + 1,
                hovertemplate="mode #%{customdata}",
            )
            figure.add_trace(dots, 1, column)
            listed.add(value)
        for mode, (across, up) in _label_spots(points):
            style = {"showarrow": False, "bgcolor": "rgba(255,255,255,0.9)", "font": {"color": "#1B2430"}}
            figure.add_annotation(x=across, y=up, text=f"#{mode + 1}", row=1, col=column, **style)
    line = theme.faded(theme.GREY, 0.4)
    frame = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True, "linecolor": line}
    theme.styled(figure, height=320).update_xaxes(frame).update_yaxes(frame)
    return figure.update_layout(legend={"y": -0.03, "yanchor": "top", "itemsizing": "constant"})


def _label_spots(points: pd.DataFrame) -> Iterator[tuple[int, np.ndarray]]:
    """The middles of each mode's two largest cells, or of one if their labels would overlap."""
    cells = points.groupby(["mode", "nuisance"])[["across", "up"]]
    room = np.ptp(points[["across", "up"]], axis=0) / 8
    largest = cells.size().sort_values(ascending=False).groupby("mode").head(2 if points["mode"].any() else 0)
    for mode, middles in cells.median().loc[largest.index[largest >= 5]].groupby("mode"):
        first, *others = middles.to_numpy()
        yield mode, first
        yield from ((mode, other) for other in others if (abs(other - first) > room).any())


def methods(audit: Audit) -> go.Figure:
    figure = go.Figure()
    rows = audit.comparison.to_dict("records")
    for at, row in enumerate(rows):
        figure.add_scatter(
            x=np.arange(len(HEADINGS)) + 0.04 * (at - (len(rows) - 1) / 2),
            y=[100 * row[test] for test in HEADINGS],
            error_y={"array": [100 * row[f"{test}_margin"] for test in HEADINGS], "thickness": 1, "width": 0},
            name=METHODS[row["method"]].label,
            marker={"color": theme.colour(row["method"]), "symbol": theme.symbol(row["method"]), "size": 9},
            hovertemplate="%{y:.1f}%",
        )
    figure.update_xaxes(tickvals=list(range(len(HEADINGS))), ticktext=list(HEADINGS.values()))
    ends = [100 * (row[test] + side * row[f"{test}_margin"]) for row in rows for test in HEADINGS for side in (-1, 1)]
    figure.update_yaxes(range=[max(min(ends) - 4, 0), min(max(ends) + 4, 101)])
    return theme.styled(figure, y="Accuracy (%)")
