"""The one custom component: panels side by side, each a canvas with a title and bars.

A Plotly chart is mounted anew whenever its data changes, which blanks it. This redraws in place.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from sdhc.plots.pictures import GRID, Extent
from sdhc.plots.theme import GREY, PALETTE

Points = dict[str, list[Any]]
"""`x`, `y` and each point's `group`, which picks its colour and shape."""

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


@dataclass
class Panel:
    title: str
    note: str = ""
    colour: str = GREY
    help: str = ""
    foot: str = ""
    empty: str = ""
    """Why there is nothing to draw."""
    bars: list[dict[str, Any]] = field(default_factory=list)
    """Each has a `label`, a `value` from 0 to 1, and its `text`."""
    field: str | None = None
    """From `pictures.fields`."""
    points: Points | None = None
    """In place of the board's."""
    wrong: list[int] | None = None
    """Which points or tiles to mark."""
    says: list[str] | None = None
    """A word under each tile."""


@dataclass
class Board:
    """Panels over a plane (`extent`), over the same pictures (`tiles`), or with bars alone."""

    description: str
    identity: str = ""
    """A replay keeps its place until this changes."""
    extent: Extent | None = None
    points: Points | None = None
    lines: Sequence[float] = ()
    tiles: dict[str, Any] | None = None
    """`picture`, `count` and `columns`."""
    palette: Sequence[str] = PALETTE
    legend: list[dict[str, str]] = field(default_factory=list)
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
    chosen: Sequence[int] = ()
    aspect: float = 1.0
    widest: int = 900


def key_of(names: Sequence[str], palette: Sequence[str] = PALETTE) -> list[dict[str, str]]:
    """The legend of some groups of points."""
    return [{"label": one, "colour": palette[at % len(palette)], "mark": "●■"[at % 2]} for at, one in enumerate(names)]


def wants_replay(key: str) -> bool:
    """Whether the user has reached for this board's replay."""
    return bool(st.session_state.get(key, {}).get("replay"))


def draw(key: str, board: Board, panels: Sequence[Panel], on_pick: Callable[[list[Any]], None] | None = None) -> None:
    """`on_pick` gets the point that was dragged to, or the numbers of the points that were boxed."""

    def picked() -> None:
        if on_pick and isinstance(value := st.session_state[key].picked, list):
            on_pick(value)

    data = vars(board) | {"panels": [vars(panel) for panel in panels], "gridRows": GRID[1]}
    _mount(key=key, data=data, on_picked_change=picked, on_replay_change=lambda: None)
