"""The modes that one run found: its clusters, examples of each, and how they match the truth and the nuisance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from sdhc.plots import pictures
from sdhc.plots.sweeps import share_grid
from sdhc.plots.theme import PALETTE
from sdhc.runs.run import Run, dataset
from sdhc_ui import page_runs, text
from sdhc_ui.background import work
from sdhc_ui.panels import board, exports, interventions, method_panels
from sdhc_ui.panels.board import Board

EXAMPLES = 8


def show(run: Run) -> pd.DataFrame:
    """Gives the count of training rows in each (found mode, nuisance) cell."""
    data = dataset(run.config.data, run.config.seed)
    target, nuisance = data.attributes[:2]
    counts = zip(target.values, run.details["counts"], strict=True)
    names = [f"{value} #{number + 1}" for value, count in counts for number in range(count)]
    modes = run.arrays["modes"].numpy()
    _, index = page_runs.shown_rows(data)
    crossed = run.details["mode_nuisance"]
    match = run.details.get("match")
    clusters, *truth, following = st.columns([1.25, 1, 1] if match else [1.25, 2], gap="medium")
    with clusters:
        _clusters(run, modes[index], names)
    if match:
        with truth[0]:
            figure = share_grid(match, target.modes, names[: len(match[0])], "Found mode", "True mode")
            exports.chart("match", figure, "Where each true mode's rows went, in percent. Ideally, all to one place.")
    with following:
        values = nuisance.values[: len(crossed[0])]
        figure = share_grid(crossed, names[: len(crossed)], values, nuisance.name.capitalize(), "Found mode")
        caption = (
            f"Each found mode's {text.plain(nuisance.name)}, in percent: NMI {run.scores['nuisance_nmi']:.2f}. "
            "Near 1, the clusters merely follow the nuisance."
        )
        exports.chart("following", figure, caption)
    _examples(run, modes, index, names)
    records = (
        {"mode": name, "nuisance": value, "rows": rows}
        for name, row in zip(names, crossed, strict=False)
        for value, rows in zip(nuisance.values, row, strict=False)
    )
    return pd.DataFrame(records)


def _clusters(run: Run, groups: np.ndarray, names: list[str]) -> None:
    panel = replace(method_panels.heading(run.config), title="Found modes", foot=interventions.mode_scores(run))
    panel.note = panel.note.splitlines()[-1].replace("*", " (not from the paper)")
    legend = board.key_of(names) if len(names) <= len(PALETTE) else []
    if method_panels.is_plane(run.config):
        scene = method_panels.scene_of(run.config, "train").board
        assert scene.points is not None
        panel.points = scene.points | {"group": groups.tolist()}
        setting = replace(scene, palette=PALETTE, legend=legend, lines=(), aspect=1.7)
    else:
        asked = interventions.map_work(page_runs.input_map, run)
        xy = work.call("clusters", asked.function, *asked.arguments, key=asked.key, pace=asked.pace)
        panel.points = None if xy is None else method_panels.points_of(interventions.unit_square(xy), groups)
        panel.note += "\nt-SNE of the rows" + ", without their nuisance" * bool(run.config.data.table)
        panel.empty = "Placing the points…" if xy is None else ""
        setting = Board("t-SNE of the rows, by found mode.", extent=(0, 100, 0, 100), legend=legend, aspect=1.4)
    board.draw("board_clusters", replace(setting, identity=run.config.key), [panel])


def _examples(run: Run, modes: np.ndarray, index: np.ndarray, names: list[str]) -> None:
    data = dataset(run.config.data, run.config.seed)
    strips = {}
    for at, name in enumerate(names):
        if len(rows := index[modes[index] == at][:EXAMPLES]):
            if (tiles := pictures.thumbnails(run.config.data, data, data.train, rows)) is None:
                return
            strips[f"{name}: {np.count_nonzero(modes == at):,} rows"] = np.concatenate(list(tiles), 1)
    with st.container(horizontal=True, gap="medium"):
        for caption, strip in strips.items():
            st.image(strip, text.plain(caption), width=50 * strip.shape[1] // len(strip), output_format="PNG")
