"""Modes: how many there are, how they are found, and what a few labels add."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from sdhc.config import MAX_MODES, ModeCount
from sdhc.data.dataset import TARGET
from sdhc.discovery import DISCOVERIES
from sdhc.methods import METHODS
from sdhc.plots import sweeps as plots
from sdhc.plots.theme import TEST_LABELS
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc_ui import text
from sdhc_ui.background import page_training, slots
from sdhc_ui.background.work_items import Priority, is_interactive
from sdhc_ui.controls import links, sidebar
from sdhc_ui.page_data import comparisons, projections
from sdhc_ui.page_data.sweeps import AXES, SWEEP_SEEDS, PageSweep, chosen_count
from sdhc_ui.panels import exports, found_modes

TABS = {"counts": "How many?", "clusters": "Inside one count", "discovery": "Discoveries", "labels": "A few labels"}
VARIED_SETTING = {"counts": "modes", "clusters": "modes", "discovery": "discovery", "labels": "mode_labels"}


class CaptionedChart(NamedTuple):
    name: str
    figure: go.Figure
    caption: str


def side_by_side(left: CaptionedChart, right: CaptionedChart) -> list[go.Figure]:
    for column, chart in zip(st.columns(2, gap="medium"), (left, right), strict=True):
        with column:
            exports.chart(chart.name, chart.figure, chart.caption)
    return [left.figure, right.figure]


def show_tests_and_clustering(
    tab: str, table: pd.DataFrame, layout: Mapping[str, Any], tests_caption: str, clustering_caption: str
) -> list[go.Figure]:
    setting = VARIED_SETTING[tab]
    tests = plots.scores_along(table, setting, AXES[setting].label, TEST_LABELS, **layout)
    clustering = plots.scores_along(table, setting, AXES[setting].label, plots.CLUSTER_LABELS, **layout)
    return side_by_side(
        CaptionedChart(tab, tests, tests_caption), CaptionedChart(f"{tab}-clustering", clustering, clustering_caption)
    )


def show_counts(table: pd.DataFrame, best_count: int | None, auto_run: Run | None) -> list[go.Figure]:
    if best_count:
        st.markdown(
            f"From the training rows alone, discovery chooses **{best_count}** in each class (dashed). "
            "Picking the count by test 3 would be cheating: real data has no test 3."
        )
    layout = plots.count_layout(best_count, MAX_MODES)
    figures = show_tests_and_clustering(
        "counts",
        table[table["modes"] != "auto"],
        layout,
        tests_caption="The tests agree when the shortcut is gone.",
        clustering_caption="ARI and NMI need the true modes; silhouette does not.",
    )
    if auto_run:
        figures += show_elbow_and_bic(auto_run, layout)
    return figures


def show_elbow_and_bic(run: Run, layout: Mapping[str, Any]) -> list[go.Figure]:
    records = run.extras.get("count_curves")
    if not records:
        work = projections.as_work(projections.elbow_and_bic, run, Priority.of(is_interactive(run.config)))
        records = slots.result_of("curves", work)
    if not records:
        return []
    curves = pd.DataFrame(records)
    class_names = dataset(run.config.data, run.config.seed).attributes[TARGET].values
    elbow = CaptionedChart(
        "elbow",
        plots.count_curve(curves, "inertia", "Spread left", class_names, **layout),
        "The elbow of k-means, for each class: look for where the fall slows.",
    )
    bic = CaptionedChart(
        "bic",
        plots.count_curve(curves, "bic", "BIC", class_names, **layout),
        "A Gaussian mixture's BIC: lower is better. Both count a mode twice if the nuisance splits it.",
    )
    return side_by_side(elbow, bic)


def show_one_count(
    request: Request, best_count: int | None, run_by_count: Mapping[ModeCount | None, Run]
) -> pd.DataFrame | None:
    default_count = 1 if request.spec.modes == "auto" else request.spec.modes
    count = links.number(st.slider, "count", AXES["modes"].label, 1, MAX_MODES, best_count or default_count)
    if count not in run_by_count:
        st.info("This count has not been trained yet.")
        return None
    return found_modes.show(run_by_count[count])


def show_discoveries(request: Request, table: pd.DataFrame) -> list[go.Figure]:
    test = "accuracy" if request.spec.folds else "test3"
    accuracy = CaptionedChart(
        "discoveries",
        plots.discovery_bars(table, test, f"{TEST_LABELS[test]} (%)"),
        "What the method makes of each discovery's modes.",
    )
    if table["ari"].notna().any():
        figure = plots.discovery_bars(table, "ari", "ARI", scale=1)
        caption = "1 is a perfect match to the true modes."
    else:
        figure = plots.discovery_bars(table, "nuisance_nmi", "NMI with the nuisance", scale=1)
        caption = "Near 1, the clusters merely follow the nuisance."
    return side_by_side(accuracy, CaptionedChart("agreement", figure, caption))


def show_labels(table: pd.DataFrame) -> list[go.Figure]:
    return show_tests_and_clustering(
        "labels",
        table,
        layout={"xaxis": {"type": "category"}},
        tests_caption="Labels help most where discovery is weak: try k-means on BASE, under Advanced.",
        clustering_caption="The labels are spread to the other rows first.",
    )


def choose_values(setting: str, request: Request) -> Sequence[Any]:
    values = AXES[setting].values(request.spec)
    if setting != "discovery":
        return values
    chosen = links.several(
        st.multiselect,
        "among",
        "Discoveries",
        {name: discovery.label for name, discovery in DISCOVERIES.items()},
        default=[],
        placeholder="All the discoveries; choose some to train fewer",
        label_visibility="collapsed",
    )
    return chosen or values


def footnote(setting: str, request: Request) -> str:
    method = METHODS[request.chosen_methods[0]]
    origin = " (not from the paper)" if method.origin == "ours" else ""
    sentences = [f"{text.plain(method.label)}{origin} on {text.plain(request.spec.label)}."]
    if setting != "discovery":
        sentences.append(f"Discovery: {text.plain(plots.discovery_label(request.chosen_discovery))}.")
    sentences.append(f"Bands and whiskers span one standard deviation over {len(request.seeds)} seeds.")
    return " ".join(sentences)


def show_page() -> None:
    st.title("Modes", anchor=False)
    tab = links.tabs("view", TABS)
    setting = VARIED_SETTING[tab]
    request, device = sidebar.show(SWEEP_SEEDS, varied=[setting], one_method=True)
    values = choose_values(setting, request)
    if not values:
        st.info(f"{text.plain(request.spec.label)} has no true modes to take labels from.")
        return
    sweep = PageSweep.along(request, setting, values)
    runs = page_training.train_on_click("modes", sweep.configs, device).runs
    table = sweep.table(runs)
    if table.empty:
        st.info("The results fill in here as the runs finish.")
        return

    run_by_count = {run.config.modes: run for run in comparisons.first_seed_runs(request, runs)}
    figures = []
    if tab == "counts":
        figures = show_counts(table, chosen_count(runs), run_by_count.get("auto"))
    elif tab == "clusters":
        cell_counts = show_one_count(request, chosen_count(runs), run_by_count)
        if cell_counts is not None:
            table = cell_counts
    elif tab == "discovery":
        figures = show_discoveries(request, table)
    else:
        figures = show_labels(table)
    with st.container(horizontal=True, vertical_alignment="center"):
        exports.menu(f"modes-{tab}", figures, table, sweep.command(), sweep.python())
        st.caption(footnote(setting, request))


show_page()
