"""Compare's closer looks at finished runs: interventions, and t-SNE of the representations."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
import torch

from sdhc.data import DATASETS
from sdhc.plots import pictures, scores
from sdhc.plots.theme import PALETTE
from sdhc.runs.run import Run, dataset
from sdhc_ui import page_runs, text
from sdhc_ui.background import work
from sdhc_ui.background.requests import Call, Pace
from sdhc_ui.controls import links
from sdhc_ui.panels import board, method_panels
from sdhc_ui.panels.board import Board, Panel

MAX_PICKED = 36
PALETTES: dict[str, Sequence[str]] = {
    "target": pictures.CLASS_COLOURS,
    "nuisance": ("#E5533D", "#3D8FE5", *PALETTE[1:4], *PALETTE[6:]),
}
"""The nuisance's starts with red and blue, as coloured images do."""


def _chances(labels: Sequence[str], chances: torch.Tensor) -> list[dict[str, Any]]:
    return [{"label": a, "value": p, "text": f"{p:.0%}"} for a, p in zip(labels, chances.tolist(), strict=True)]


def intervention(drawn: Sequence[Run], runs: Sequence[Run]) -> pd.DataFrame:
    """do(nuisance) on one row, and each method's flip rate over the test set."""
    shown = [run for run in drawn if run.config.method != "limit"]
    groups = scores.by_method(runs)
    if shown:
        setting, panels, caption = (_move_point if method_panels.is_plane(shown[0].config) else _change_nuisance)(shown)
        for run, panel in zip(shown, panels, strict=True):
            panel.foot = f"Flip rate {scores.mean_and_spread(groups[run.config.method], 'flip_rate')[0]:.1%}"
        board.draw("board_intervention", setting, panels, _probed)
        st.caption(
            f"{text.plain(caption)} The flip rate is the share of test rows whose answer changes when only the "
            "nuisance does: do(a2) in the paper's Definition 2. A model with no shortcut has a rate near zero."
        )
    return pd.DataFrame([run.record() for run in runs])[["method", "seed", "discovery", "flip_rate"]]


def _probed(point: list[Any]) -> None:
    links.put(x1=round(float(point[0]), 2), x2=round(float(point[1]), 2))


def _move_point(runs: Sequence[Run]) -> tuple[Board, list[Panel], str]:
    scene = method_panels.scene_of(runs[0].config, "train")
    assert scene.board.extent is not None
    left, right, bottom, top = scene.board.extent
    target, nuisance = scene.attributes[:2]
    across, up = st.columns(2, gap="large")
    # The range does not follow the data, so that a point stays valid as the noise changes.
    with across:
        x1 = links.number(st.slider, "x1", "Place (x1)", min(left, -4.0), max(right, 9.0), 2.0, step=0.05)
    with up:
        x2 = links.number(
            st.slider, "x2", f"{nuisance.name.capitalize()} (x2)", min(bottom, -4.0), max(top, 5.0), 0.0, step=0.05
        )
    panels = []
    for run in runs:
        chances = run.model.logits(torch.tensor([[x1, x2]]))[0].softmax(0)
        field = method_panels.answers(run, scene)["field"]
        panels.append(replace(method_panels.heading(run.config), field=field, bars=_chances(target.values, chances)))
    setting = replace(scene.board, pick="point", probe=(x1, x2), identity=f"{x1} {x2}")
    return setting, panels, f"Drag the ring up or down. Only the {nuisance.name} changes, so the answer should not."


def _change_nuisance(runs: Sequence[Run]) -> tuple[Board, list[Panel], str]:
    config = runs[0].config
    data = dataset(config.data, config.seed)
    target, nuisance = data.attributes[:2]
    items = len(data.test.rows) // data.twins
    twins = torch.arange(data.twins)[:, None] * items + torch.arange(min(items, 200))
    said = runs[0].model.predict(data.test.rows.take(twins.flatten())).view(twins.shape)
    ink = data.test.rows.read(twins[0]).flatten(1).abs().sum(1)
    flipped = int((ink * (said != said[0]).any(0)).argmax())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        values = {str(at): text.plain(value) for at, value in enumerate(nuisance.values)}
        label = text.plain(nuisance.name.capitalize())
        under = int(links.choice(st.segmented_control, "under", label, values, "0", required=True))
        item = links.number(st.number_input, "item", "Test item", 0, items - 1, flipped, width=160)
    row = np.array([under * items + item])
    rows = data.test.rows.take(torch.as_tensor(row))
    tiles = pictures.thumbnails(config.data, data, data.test, row)
    truth = int(rows.labels[0, 0])
    panels = []
    for run in runs:
        chances = run.model.logits(rows)[0].softmax(0)
        answer = int(chances.argmax())
        drawn = {"says": [target.values[answer]], "wrong": [0] * (answer != truth)}
        panels.append(replace(method_panels.heading(run.config), bars=_chances(target.values, chances), **drawn))  # type: ignore[arg-type]
    sheet = None if tiles is None else {"picture": pictures.sheet(tiles), "count": 1, "columns": 1}
    caption = (
        f"The right answer is {target.values[truth]}, whatever the {nuisance.name}. "
        f"The view opens on an item picked because it flips {runs[0].label}, if any does."
    )
    return (
        Board("One item under a chosen nuisance.", f"{item} {under}", tiles=sheet, aspect=1.4, widest=260),
        panels,
        caption,
    )


def map_work(function: Any, run: Run) -> Call:
    pace = Pace.SPARE if DATASETS[run.config.data.name].kind in ("points", "digits", "table") else Pace.SLOW
    return Call(f"{function.__name__} {run.config.key}", function, (replace(run),), pace)


def unit_square(xy: np.ndarray) -> np.ndarray:
    return 4 + 92 * (xy - xy.min(0)) / np.maximum(np.ptp(xy, axis=0), 1e-9)


def representations(shown: Sequence[Run]) -> pd.DataFrame:
    """Each method's t-SNE. The panels fill in one by one, and the page never waits for them."""
    config = shown[0].config
    data = dataset(config.data, config.seed)
    split, index = page_runs.shown_rows(data)
    target, nuisance = data.attributes[:2]
    labels = split.rows.labels.numpy()[index]
    groups = {"target": (labels[:, 0], target.values), "nuisance": (labels[:, 1], nuisance.values)}
    if split.true_modes is not None and target.modes:
        groups["true"] = split.true_modes.numpy()[index, 0], target.modes
    names = {"target": "Target", "nuisance": "Nuisance", "true": "True mode", "found": "Discovered mode"}
    options = {key: label for key, label in names.items() if key in (*groups, "found")}
    colour = links.choice(st.segmented_control, "colour", "Colour by", options, "nuisance", required=True)

    maps = {run: run.arrays["map"].numpy() for run in shown if "map" in run.arrays}
    missing = [run for run in shown if run not in maps]
    jobs = work.start("maps", [map_work(page_runs.representation_map, run) for run in missing])
    pending = [job for job in jobs if not job.ended.is_set()]
    palette = PALETTES.get(colour, PALETTE)
    legend = board.key_of(groups[colour][1][:12], palette) if colour in groups else []
    setting = Board("t-SNE of the representation.", extent=(0, 100, 0, 100), palette=palette, legend=legend)

    def pick(rows: list[Any]) -> None:
        st.session_state["picked"] = {config.key: [row for row in range(len(index)) if row in rows]}

    def live() -> None:
        maps.update({run: job.result for run, job in zip(missing, jobs, strict=False) if job.state == "done"})
        panels = []
        for run in shown:
            panel = replace(method_panels.heading(run.config), foot=mode_scores(run))
            if colour == "found" and not run.config.modes:
                panel.empty = "It discovers no modes."
            elif run not in maps:
                panel.empty = "Placing the points…" if pending else "Not drawn."
            else:
                group = run.arrays["modes"].numpy()[index] if colour == "found" else groups[colour][0]
                panel.points = method_panels.points_of(unit_square(maps[run]), group)
            panels.append(panel)
        chosen = st.session_state.get("picked", {}).get(config.key, [])
        board.draw("board_maps", replace(setting, pick="box", chosen=chosen, finished=not pending), panels, pick)
        if pending:
            work.progress("maps", pending)
        st.caption(
            f"Rows that a model treats alike lie together ({len(index)} of {len(split.rows):,} training rows shown). "
            "Drag a box to see its rows, and where every other method puts them."
        )
        if chosen:
            _picked_rows(shown[0], index, chosen)

    work.follow("maps", pending, live, each=False)
    columns = {"row": index, **{name: np.array(values)[codes] for name, (codes, values) in groups.items()}}
    frames = [
        pd.DataFrame({"method": run.config.method, **columns, "x": xy[:, 0], "y": xy[:, 1]}) for run, xy in maps.items()
    ]
    return pd.concat(frames) if frames else pd.DataFrame()


def mode_scores(run: Run) -> str:
    names = {"ari": "ARI", "nmi": "NMI", "silhouette": "silhouette"}
    return ", ".join(f"{label}\u00a0{run.scores[name]:.2f}" for name, label in names.items() if name in run.scores)


def _picked_rows(run: Run, index: np.ndarray, chosen: list[int]) -> None:
    data = dataset(run.config.data, run.config.seed)
    rows = index[chosen[:MAX_PICKED]]
    if method_panels.is_plane(run.config):
        setting = replace(method_panels.scene_of(run.config, "train").board, chosen=chosen, aspect=2.0)
        board.draw("board_picked", setting, [Panel(f"{len(chosen)} rows, in the data")])
    elif (tiles := pictures.thumbnails(run.config.data, data, data.train, rows)) is not None:
        st.markdown(f"**{len(tiles)} of the {len(chosen)} rows that you picked**")
        st.image(list(tiles), width=64, output_format="PNG")
    else:
        st.dataframe(pd.DataFrame(data.train.rows.read(torch.as_tensor(rows)).flatten(1)[:, :50].numpy(), rows))
