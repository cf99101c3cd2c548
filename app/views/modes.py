"""Modes: how many there are, how they are found, and what a few labels add."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from sdhc.config import MAX_MODES
from sdhc.discovery import DISCOVERIES
from sdhc.methods import METHODS
from sdhc.plots import sweeps
from sdhc.plots.theme import TEST_LABELS
from sdhc.runs.run import Run, dataset
from sdhc_ui import page_runs, text
from sdhc_ui.background import work
from sdhc_ui.background.requests import Pace
from sdhc_ui.controls import links, sidebar
from sdhc_ui.page_runs import AXES, Sweep
from sdhc_ui.panels import exports, found_modes, interventions

VIEWS = {"counts": "How many?", "clusters": "Inside one count", "discovery": "Discoveries", "labels": "A few labels"}
VARIED = {"counts": "modes", "clusters": "modes", "discovery": "discovery", "labels": "mode_labels"}


def side_by_side(*charts: tuple[str, go.Figure, str]) -> None:
    for column, (name, figure, caption) in zip(st.columns(2, gap="medium"), charts, strict=False):
        with column:
            exports.chart(name, figure, caption)
            figures.append(figure)


def tests_and_clusters(rows: pd.DataFrame, layout: dict, left: str, right: str) -> None:
    tests, clusters = (
        sweeps.scores_along(rows, name, AXES[name].label, scores, **layout)
        for scores in (TEST_LABELS, sweeps.CLUSTER_LABELS)
    )
    side_by_side((view, tests, left), (f"{view}-clustering", clusters, right))


def count_curves(auto: Run, layout: dict) -> None:
    asked = interventions.map_work(page_runs.elbow_and_bic, auto)
    pace = Pace.QUICK if work.is_quick(auto.config) else Pace.SLOW
    curves = auto.extras.get("count_curves") or work.call(
        "curves", asked.function, *asked.arguments, key=asked.key, pace=pace
    )
    if curves:
        frame = pd.DataFrame(curves)
        values = dataset(auto.config.data, auto.config.seed).attributes[0].values
        side_by_side(
            (
                "elbow",
                sweeps.count_curve(frame, "inertia", "Spread left", values, **layout),
                "The elbow of k-means, for each class: look for where the fall slows.",
            ),
            (
                "bic",
                sweeps.count_curve(frame, "bic", "BIC", values, **layout),
                "A Gaussian mixture's BIC: lower is better. Both count a mode twice if the nuisance splits it.",
            ),
        )


st.title("Modes", anchor=False)
view: str = links.tabs("view", VIEWS)
name: str = VARIED[view]
figures: list[go.Figure] = []
request, device = sidebar.sidebar(page_runs.SWEEP_SEEDS, varied=[name], finder=True)
method = METHODS[request.chosen_methods[0]]
values = AXES[name].values(request.spec)
if view == "discovery":
    labels = {key: one.label for key, one in DISCOVERIES.items()}
    look = {"placeholder": "All the discoveries; choose some to train fewer", "label_visibility": "collapsed"}
    values = links.several(st.multiselect, "among", "Discoveries", labels, [], **look) or values
if not values:
    st.info(f"{text.plain(request.spec.label)} has no true modes to take labels from.")
    st.stop()

sweep = Sweep.along(request, name, values)
results = work.train("modes", sweep.configs, device, button="Train {} runs")
table = sweep.table(results.runs)
chosen = page_runs.chosen_count(results.runs)
if table.empty:
    st.info("The results fill in here as the runs finish.")
    st.stop()
first = {run.config.modes: run for run in page_runs.drawn(request, results.runs)}

if view == "counts":
    if chosen:
        st.markdown(
            f"From the training rows alone, discovery chooses **{chosen}** in each class (dashed). "
            "Picking the count by test 3 would be cheating: real data has no test 3."
        )
    fixed = table[table["modes"] != "auto"]
    layout = sweeps.count_layout(chosen, MAX_MODES)
    readings = "The tests agree when the shortcut is gone.", "ARI and NMI need the true modes; silhouette does not."
    tests_and_clusters(fixed, layout, *readings)
    if "auto" in first:
        count_curves(first["auto"], layout)
elif view == "clusters":
    usual = 1 if request.spec.modes == "auto" else request.spec.modes
    count = links.number(st.slider, "count", AXES[name].label, 1, MAX_MODES, chosen or usual)
    if count in first:
        table = found_modes.show(first[count])
    else:
        st.info("This count has not been trained yet.")
elif view == "discovery":
    score = "accuracy" if request.spec.folds else "test3"
    measure = "ari" if table["ari"].notna().any() else "nuisance_nmi"
    label, reading = (
        ("ARI", "1 is a perfect match to the true modes.")
        if measure == "ari"
        else ("NMI with the nuisance", "Near 1, the clusters merely follow the nuisance.")
    )
    side_by_side(
        (
            "discoveries",
            sweeps.discovery_bars(table, score, f"{TEST_LABELS[score]} (%)"),
            "What the method makes of each discovery's modes.",
        ),
        ("agreement", sweeps.discovery_bars(table, measure, label, 1), reading),
    )
else:
    hint = "Labels help most where discovery is weak: try k-means on BASE, under Advanced."
    tests_and_clusters(table, {"xaxis": {"type": "category"}}, hint, "The labels are spread to the other rows first.")

used = "" if view == "discovery" else f" Discovery: {text.plain(sweeps.discovery_label(request.chosen_discovery))}."
ours = " (not from the paper)" * (method.origin == "ours")
with st.container(horizontal=True, vertical_alignment="center"):
    exports.menu(f"modes-{view}", figures, table, sweep.command(), sweep.python())
    st.caption(
        f"{text.plain(method.label)}{ours} on {text.plain(request.spec.label)}.{used} "
        f"Bands and whiskers span one standard deviation over {len(request.seeds)} seeds."
    )
