"""Compare's Intervene tab: change one row's nuisance, and see whose answer changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st
import torch

from sdhc.data.dataset import NUISANCE, TARGET, Dataset
from sdhc.plots import pictures, scores
from sdhc.runs.run import Run, dataset
from sdhc_ui import text
from sdhc_ui.controls import links
from sdhc_ui.page_data.comparisons import LIMIT_METHOD
from sdhc_ui.panels import board, method_panels, scenes
from sdhc_ui.panels.board import Board, Panel

ITEMS_SEARCHED = 200


class _Intervention(NamedTuple):
    layout: Board
    panels: list[Panel]
    caption: str


def show(first_seed_runs: Sequence[Run], runs: Sequence[Run]) -> pd.DataFrame:
    """do(nuisance) on one row, and each method's flip rate over the test set. Gives the flip rates."""
    drawn_runs = [run for run in first_seed_runs if run.config.method != LIMIT_METHOD]
    if drawn_runs:
        intervene = _move_point if scenes.is_plane(drawn_runs[0].config) else _change_nuisance
        intervention = intervene(drawn_runs)
        runs_by_method = scores.by_method(runs)
        for run, panel in zip(drawn_runs, intervention.panels, strict=True):
            flip_rate, _ = scores.mean_and_spread(runs_by_method[run.config.method], "flip_rate")
            panel.foot = f"Flip rate {flip_rate:.1%}"
        board.draw("board_intervention", intervention.layout, intervention.panels, _put_point_in_link)
        st.caption(
            f"{text.plain(intervention.caption)} The flip rate is the share of test rows whose answer changes when "
            "only the nuisance does: do(a2) in the paper's Definition 2. A model with no shortcut has a rate near zero."
        )
    return pd.DataFrame([run.record() for run in runs])[["method", "seed", "discovery", "flip_rate"]]


def _put_point_in_link(point: list[Any]) -> None:
    links.put(x1=round(float(point[0]), 2), x2=round(float(point[1]), 2))


def _move_point(runs: Sequence[Run]) -> _Intervention:
    scene = scenes.scene_of(runs[0].config, "train")
    assert scene.board.extent is not None
    left, right, bottom, top = scene.board.extent
    nuisance = scene.attributes[NUISANCE]
    x1_column, x2_column = st.columns(2, gap="large")
    # The range does not follow the data, so that a point stays valid as the noise changes.
    with x1_column:
        x1 = links.number(st.slider, "x1", "Place (x1)", min(left, -4.0), max(right, 9.0), 2.0, step=0.05)
    with x2_column:
        label = f"{nuisance.name.capitalize()} (x2)"
        x2 = links.number(st.slider, "x2", label, min(bottom, -4.0), max(top, 5.0), 0.0, step=0.05)
    panels = []
    for run in runs:
        probabilities = run.model.logits(torch.tensor([[x1, x2]]))[0].softmax(0)
        panel = method_panels.titled_panel(run.config)
        panel.field = scenes.predictions(run, scene).field
        panel.bars = board.percent_bars(scene.class_names, probabilities.tolist())
        panels.append(panel)
    layout = replace(scene.board, pick="point", probe=(x1, x2), identity=f"{x1} {x2}")
    caption = f"Drag the ring up or down. Only the {nuisance.name} changes, so the answer should not."
    return _Intervention(layout, panels, caption)


def _change_nuisance(runs: Sequence[Run]) -> _Intervention:
    config = runs[0].config
    data = dataset(config.data, config.seed)
    class_names = data.attributes[TARGET].values
    nuisance = data.attributes[NUISANCE]
    item_count = len(data.test.rows) // data.twins
    default_item = _item_that_flips(runs[0], data, item_count)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = {str(code): text.plain(value) for code, value in enumerate(nuisance.values)}
        label = text.plain(nuisance.name.capitalize())
        nuisance_code = int(links.choice(st.segmented_control, "under", label, options, "0", required=True))
        item = links.number(st.number_input, "item", "Test item", 0, item_count - 1, default_item, width=160)

    index = np.array([nuisance_code * item_count + item])
    row = data.test.rows.take(torch.as_tensor(index))
    truth = int(row.target.item())
    panels = []
    for run in runs:
        probabilities = run.model.logits(row)[0].softmax(0)
        answer = int(probabilities.argmax())
        panel = method_panels.titled_panel(run.config)
        panel.bars = board.percent_bars(class_names, probabilities.tolist())
        panel.tile_labels = [class_names[answer]]
        panel.wrong = [] if answer == truth else [0]
        panels.append(panel)

    thumbnails = pictures.thumbnails(config.data, data, data.test, index)
    layout = Board(
        "One item under a chosen nuisance.",
        identity=f"{item} {nuisance_code}",
        tiles=None if thumbnails is None else board.tiles_of(thumbnails, columns=1),
        aspect=1.4,
        max_width=260,
    )
    caption = (
        f"The right answer is {class_names[truth]}, whatever the {nuisance.name}. "
        f"The view opens on an item picked because it flips {runs[0].label}, if any does."
    )
    return _Intervention(layout, panels, caption)


def _item_that_flips(run: Run, data: Dataset, item_count: int) -> int:
    """The least occluded of the first test items whose answer depends on the nuisance."""
    items = torch.arange(min(item_count, ITEMS_SEARCHED))
    rows_by_nuisance = torch.arange(data.twins)[:, None] * item_count + items
    answers = run.model.predict(data.test.rows.take(rows_by_nuisance.flatten())).view(rows_by_nuisance.shape)
    flips = (answers != answers[0]).any(0)
    brightness = data.test.rows.read(items).flatten(1).abs().sum(1)
    return int(torch.where(flips, brightness, 0).argmax())
