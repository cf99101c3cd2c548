"""The modes that one run found: its clusters, examples of each, and how they match the truth and the nuisance."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from sdhc.data.dataset import NUISANCE, TARGET, Attribute, Dataset
from sdhc.plots import pictures
from sdhc.plots.sweeps import share_grid
from sdhc.plots.theme import PALETTE
from sdhc.runs.run import Run, dataset
from sdhc_ui import text
from sdhc_ui.background import slots
from sdhc_ui.page_data import projections
from sdhc_ui.page_data.samples import sample_rows
from sdhc_ui.panels import board, embeddings, exports, method_panels, scenes
from sdhc_ui.panels.board import Board

EXAMPLES_PER_MODE = 8
EXAMPLE_PIXELS = 50


def show(run: Run) -> pd.DataFrame:
    """Gives the count of training rows in each (found mode, nuisance) cell."""
    data = dataset(run.config.data, run.config.seed)
    target = data.attributes[TARGET]
    nuisance = data.attributes[NUISANCE]
    mode_names = _mode_names(run, target)
    index = sample_rows(data).index
    if run.details.get("match"):
        clusters_column, truth_column, nuisance_column = st.columns([1.25, 1, 1], gap="medium")
        with truth_column:
            _show_match_to_truth(run, target, mode_names)
    else:
        clusters_column, nuisance_column = st.columns([1.25, 2], gap="medium")
    with clusters_column:
        _show_clusters(run, index, mode_names)
    with nuisance_column:
        _show_match_to_nuisance(run, nuisance, mode_names)
    _show_examples(run, data, index, mode_names)
    records = [
        {"mode": mode, "nuisance": value, "rows": count}
        for mode, counts in zip(mode_names, run.details["mode_nuisance"], strict=False)
        for value, count in zip(nuisance.values, counts, strict=False)
    ]
    return pd.DataFrame(records)


def _mode_names(run: Run, target: Attribute) -> list[str]:
    names = []
    for class_name, count in zip(target.values, run.details["counts"], strict=True):
        names += [f"{class_name} #{number}" for number in range(1, count + 1)]
    return names


def _show_match_to_truth(run: Run, target: Attribute, mode_names: list[str]) -> None:
    counts = run.details["match"]
    figure = share_grid(counts, target.modes, mode_names[: len(counts[0])], "Found mode", "True mode")
    exports.chart("match", figure, "Where each true mode's rows went, in percent. Ideally, all to one place.")


def _show_match_to_nuisance(run: Run, nuisance: Attribute, mode_names: list[str]) -> None:
    counts = run.details["mode_nuisance"]
    values = nuisance.values[: len(counts[0])]
    figure = share_grid(counts, mode_names[: len(counts)], values, nuisance.name.capitalize(), "Found mode")
    caption = (
        f"Each found mode's {text.plain(nuisance.name)}, in percent: NMI {run.scores['nuisance_nmi']:.2f}. "
        "Near 1, the clusters merely follow the nuisance."
    )
    exports.chart("following", figure, caption)


def _show_clusters(run: Run, index: np.ndarray, mode_names: list[str]) -> None:
    modes = run.arrays["modes"].numpy()[index]
    panel = method_panels.titled_panel(run.config)
    panel.title = "Found modes"
    panel.foot = method_panels.clustering_scores(run)
    discovery_note = panel.note.splitlines()[-1]
    panel.note = discovery_note.replace("*", " (not from the paper)")
    legend = board.legend_of(mode_names) if len(mode_names) <= len(PALETTE) else []
    if scenes.is_plane(run.config):
        scene = scenes.scene_of(run.config, "train")
        panel.points = board.points_of(scene.rows.read().numpy(), modes)
        layout = replace(scene.board, palette=PALETTE, legend=legend, lines=(), aspect=1.7)
    else:
        panel.note += "\nt-SNE of the rows"
        if run.config.data.table:
            panel.note += ", without their nuisance"
        xy = slots.result_of("clusters", projections.as_work(projections.input_map, run))
        if xy is None:
            panel.empty = "Placing the points…"
        else:
            panel.points = embeddings.map_points(xy, modes)
        layout = Board("t-SNE of the rows, by found mode.", extent=embeddings.MAP_EXTENT, legend=legend, aspect=1.4)
    board.draw("board_clusters", replace(layout, identity=run.config.key), [panel])


def _show_examples(run: Run, data: Dataset, index: np.ndarray, mode_names: list[str]) -> None:
    """A strip of pictures for each mode, where rows have pictures."""
    modes = run.arrays["modes"].numpy()
    strips = {}
    for mode, name in enumerate(mode_names):
        examples = index[modes[index] == mode][:EXAMPLES_PER_MODE]
        if len(examples) == 0:
            continue
        thumbnails = pictures.thumbnails(run.config.data, data, data.train, examples)
        if thumbnails is None:
            return
        caption = f"{name}: {np.count_nonzero(modes == mode):,} rows"
        strips[caption] = np.concatenate(list(thumbnails), axis=1)
    with st.container(horizontal=True, gap="medium"):
        for caption, strip in strips.items():
            height, width = strip.shape[:2]
            st.image(strip, text.plain(caption), width=EXAMPLE_PIXELS * width // height, output_format="PNG")
