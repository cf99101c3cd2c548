"""The one custom component: panels side by side, each a canvas with a title and bars.

A Plotly chart is mounted anew whenever its data changes, which blanks it. This redraws in place.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np
import streamlit as st

from sdhc.plots.pictures import GRID, Extent, sheet
from sdhc.plots.theme import GREY, PALETTE

_HERE = Path(__file__).parent
_HTML = """<div class="board"><div class="panels"></div><div class="tools">
<span class="replay" style="display: none"><button class="play">Replay</button>
<input class="scrub" type="range" min="0" aria-label="Training step"><span class="step"></span></span>
<span class="legend"></span><button class="save" title="Save these panels as a picture">PNG</button></div></div>"""
_mount = st.components.v2.component(
    "board",
    html=_HTML,
    css=(_HERE / "board.css").read_text("utf-8"),
    js=(_HERE / "board.js").read_text("utf-8"),
    isolate_styles=False,
)


class ScatterPoints(TypedDict):
    x: list[float]
    y: list[float]
    group: list[int]
    """Picks each point's colour and shape."""


class Bar(TypedDict):
    label: str
    value: float
    """From 0 to 1."""
    text: str


class LegendEntry(TypedDict):
    label: str
    mark: str
    colour: str


class Tiles(TypedDict):
    picture: str
    """Square pictures, one below another."""
    count: int
    columns: int


@dataclass
class Panel:
    title: str
    note: str = ""
    colour: str = GREY
    help: str = ""
    foot: str = ""
    empty: str = ""
    """Why there is nothing to draw."""
    bars: list[Bar] = field(default_factory=list)
    field: str | None = None
    """A picture of the model's answer over the plane, from `pictures.fields`."""
    points: ScatterPoints | None = None
    """In place of the board's."""
    wrong: list[int] | None = None
    """Which points or tiles to mark."""
    tile_labels: list[str] | None = None
    """A word under each tile."""


@dataclass
class Board:
    """Panels over a plane (`extent`), over the same pictures (`tiles`), or with bars alone."""

    description: str
    identity: str = ""
    """A replay keeps its place until this changes."""
    extent: Extent | None = None
    points: ScatterPoints | None = None
    lines: Sequence[float] = ()
    """Where to draw upright dashed lines."""
    tiles: Tiles | None = None
    palette: Sequence[str] = PALETTE
    legend: list[LegendEntry] = field(default_factory=list)
    limit: float | None = None
    floor: float = 0.0
    """Where the bars start."""
    steps: int = 0
    step: int = 0
    frames: int = 0
    """How many snapshots each run has, once they can be replayed."""
    replay: bool = False
    """Whether the fields hold them all. They cost ten times the last alone, so see `wants_replay`."""
    finished: bool = True
    pick: Literal["point", "box"] | None = None
    probe: Sequence[float] = ()
    """Where the point to drag is."""
    chosen: Sequence[int] = ()
    """The points to highlight."""
    aspect: float = 1.0
    max_width: int = 900
    """Of each panel, in pixels."""


def points_of(xy: np.ndarray, groups: Any) -> ScatterPoints:
    x, y = np.asarray(xy, float).round(2).T.tolist()
    return ScatterPoints(x=x, y=y, group=np.asarray(groups).tolist())


def tiles_of(thumbnails: np.ndarray, columns: int) -> Tiles:
    return Tiles(picture=sheet(thumbnails), count=len(thumbnails), columns=columns)


def percent_bars(labels: Sequence[str], shares: Sequence[float]) -> list[Bar]:
    return [Bar(label=label, value=share, text=f"{share:.0%}") for label, share in zip(labels, shares, strict=True)]


def legend_of(group_names: Sequence[str], palette: Sequence[str] = PALETTE) -> list[LegendEntry]:
    """As on the canvas, odd groups are squares."""
    return [
        LegendEntry(label=name, mark="■" if group % 2 else "●", colour=palette[group % len(palette)])
        for group, name in enumerate(group_names)
    ]


def mark(sign: str, meaning: str) -> LegendEntry:
    """A legend's entry in the colour of the text."""
    return LegendEntry(label=meaning, mark=sign, colour="")


def wants_replay(key: str) -> bool:
    """Whether the user has reached for this board's replay."""
    return bool(st.session_state.get(key, {}).get("replay"))


def draw(key: str, board: Board, panels: Sequence[Panel], on_pick: Callable[[list[Any]], None] | None = None) -> None:
    """`on_pick` gets the point that was dragged to, or the numbers of the points that were boxed."""

    def on_picked_change() -> None:
        picked = st.session_state[key].picked
        if on_pick and isinstance(picked, list):
            on_pick(picked)

    _, grid_rows = GRID
    data = vars(board) | {"panels": [vars(panel) for panel in panels], "gridRows": grid_rows}
    _mount(key=key, data=data, on_picked_change=on_picked_change, on_replay_change=lambda: None)
