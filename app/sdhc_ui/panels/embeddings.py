"""Compare's t-SNE tab: each method's representation of the same training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st
import torch

from sdhc.data.dataset import NUISANCE, TARGET, Dataset
from sdhc.plots import pictures
from sdhc.plots.theme import PALETTE
from sdhc.runs.run import Run, dataset
from sdhc_ui.background import slots
from sdhc_ui.background.ticket import TicketState
from sdhc_ui.controls import links
from sdhc_ui.page_data import projections
from sdhc_ui.page_data.samples import RowSample, sample_rows
from sdhc_ui.panels import board, method_panels, scenes
from sdhc_ui.panels.board import Board, Panel, ScatterPoints

MAP_EXTENT = (0, 100, 0, 100)
MAX_PICKED = 36
MAX_LEGEND_ENTRIES = 12
MAX_TABLE_COLUMNS = 50
COLOURINGS = {"target": "Target", "nuisance": "Nuisance", "true": "True mode", "found": "Discovered mode"}
PALETTES: dict[str, Sequence[str]] = {
    "target": pictures.CLASS_COLOURS,
    "nuisance": ("#E5533D", "#3D8FE5", *PALETTE[1:4], *PALETTE[6:]),
}
"""The nuisance's starts with red and blue, as coloured images do."""


class _Grouping(NamedTuple):
    codes: np.ndarray
    """One for each sampled row."""
    names: Sequence[str]


def map_points(xy: np.ndarray, groups: np.ndarray) -> ScatterPoints:
    """A map's points, scaled to fill `MAP_EXTENT` but for a margin."""
    unit_square = (xy - xy.min(0)) / np.maximum(np.ptp(xy, axis=0), 1e-9)
    return board.points_of(4 + 92 * unit_square, groups)


def show(runs: Sequence[Run]) -> pd.DataFrame:
    """The panels fill in one by one, and the page never waits for them. Gives the points drawn so far."""
    config = runs[0].config
    data = dataset(config.data, config.seed)
    sample = sample_rows(data)
    groupings = _known_groupings(data, sample)
    options = {key: label for key, label in COLOURINGS.items() if key in groupings or key == "found"}
    colouring = links.choice(st.segmented_control, "colour", "Colour by", options, "nuisance", required=True)
    grouping = groupings.get(colouring)

    maps = {run: run.arrays["map"].numpy() for run in runs if "map" in run.arrays}
    unmapped = [run for run in runs if run not in maps]
    tickets = slots.start("maps", [projections.as_work(projections.representation_map, run) for run in unmapped])
    pending = [ticket for ticket in tickets if not ticket.has_ended]
    palette = PALETTES.get(colouring, PALETTE)
    legend = board.legend_of(grouping.names[:MAX_LEGEND_ENTRIES], palette) if grouping else []
    layout = Board("t-SNE of the representation.", extent=MAP_EXTENT, palette=palette, legend=legend, pick="box")

    def remember_picked(points: list[Any]) -> None:
        st.session_state["picked"] = {config.key: [point for point in range(len(sample.index)) if point in points]}

    def draw() -> None:
        for run, ticket in zip(unmapped, tickets, strict=False):
            if ticket.state is TicketState.DONE:
                maps[run] = ticket.result
        panels = [_panel(run, maps.get(run), sample, grouping, is_coming=bool(pending)) for run in runs]
        picked = st.session_state.get("picked", {}).get(config.key, [])
        board.draw("board_maps", replace(layout, chosen=picked, finished=not pending), panels, remember_picked)
        if pending:
            slots.show_progress("maps", pending)
        st.caption(
            f"Rows that a model treats alike lie together ({len(sample.index)} of {len(data.train.rows):,} training "
            "rows shown). Drag a box to see its rows, and where every other method puts them."
        )
        if picked:
            _show_picked(runs[0], sample, picked)

    slots.follow("maps", pending, draw, wait_for_all=True)
    return _points_table(maps, sample, groupings)


def _known_groupings(data: Dataset, sample: RowSample) -> dict[str, _Grouping]:
    target = data.attributes[TARGET]
    rows = sample.rows
    groupings = {
        "target": _Grouping(rows.target.numpy(), target.values),
        "nuisance": _Grouping(rows.nuisance.numpy(), data.attributes[NUISANCE].values),
    }
    if sample.split.true_modes is not None and target.modes:
        groupings["true"] = _Grouping(sample.split.true_modes.numpy()[sample.index, TARGET], target.modes)
    return groupings


def _panel(run: Run, xy: np.ndarray | None, sample: RowSample, grouping: _Grouping | None, is_coming: bool) -> Panel:
    """Without a grouping, the points are coloured by the run's own modes."""
    panel = method_panels.titled_panel(run.config)
    panel.foot = method_panels.clustering_scores(run)
    if grouping is None and not run.config.modes:
        panel.empty = "It discovers no modes."
    elif xy is None:
        panel.empty = "Placing the points…" if is_coming else "Not drawn."
    elif grouping is None:
        panel.points = map_points(xy, run.arrays["modes"].numpy()[sample.index])
    else:
        panel.points = map_points(xy, grouping.codes)
    return panel


def _points_table(
    maps: Mapping[Run, np.ndarray], sample: RowSample, groupings: Mapping[str, _Grouping]
) -> pd.DataFrame:
    labels = {name: np.array(grouping.names)[grouping.codes] for name, grouping in groupings.items()}
    frames = []
    for run, xy in maps.items():
        x, y = xy.T
        frames.append(pd.DataFrame({"method": run.config.method, "row": sample.index, **labels, "x": x, "y": y}))
    return pd.concat(frames) if frames else pd.DataFrame()


def _show_picked(run: Run, sample: RowSample, picked: list[int]) -> None:
    """The boxed rows: in the plane, as pictures, or else as numbers."""
    if scenes.is_plane(run.config):
        layout = replace(scenes.scene_of(run.config, "train").board, chosen=picked, aspect=2.0)
        board.draw("board_picked", layout, [Panel(f"{len(picked)} rows, in the data")])
        return
    data = dataset(run.config.data, run.config.seed)
    index = sample.index[picked[:MAX_PICKED]]
    thumbnails = pictures.thumbnails(run.config.data, data, data.train, index)
    if thumbnails is None:
        inputs = data.train.rows.read(torch.as_tensor(index)).flatten(1)
        st.dataframe(pd.DataFrame(inputs[:, :MAX_TABLE_COLUMNS].numpy(), index))
    else:
        st.markdown(f"**{len(thumbnails)} of the {len(picked)} rows that you picked**")
        st.image(list(thumbnails), width=64, output_format="PNG")
