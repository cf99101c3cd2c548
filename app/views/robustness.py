"""Robustness: accuracy as one setting varies (the paper's Figures 5, 8 and 11)."""

import pandas as pd
import streamlit as st

from sdhc.plots.sweeps import discovery_label, methods_along
from sdhc.plots.theme import TEST_LABELS
from sdhc.runs.request import Request
from sdhc_ui import text
from sdhc_ui.background import page_training
from sdhc_ui.controls import links, sidebar
from sdhc_ui.page_data.sweeps import AXES, ROBUSTNESS_AXES, SWEEP_SEEDS, PageSweep
from sdhc_ui.panels import exports, method_panels

HOW_TO_READ = {
    "cor_h": "A line that stays level ignores the hidden correlation, however strong it is.",
    "sigma": "Noise makes the real cue weaker, and so the shortcut more tempting.",
    "mode_weight": "Methods without a mode loss ignore this weight, so their lines are level.",
}


def choose_test(request: Request) -> str:
    tests = method_panels.tests_of(request)
    labels = {test: TEST_LABELS[test] for test in tests}
    return links.choice(
        st.segmented_control, "score", "Test", labels, tests[-1], required=True, label_visibility="collapsed"
    )


def caption(request: Request, sweep: PageSweep, table: pd.DataFrame, run_count: int) -> str:
    sentences = [
        HOW_TO_READ[sweep.name],
        f"Bands span one standard deviation over {len(request.seeds)} seeds.",
        f"{run_count} of {len(sweep.configs)} runs are in.",
    ]
    discoveries = ", ".join(map(discovery_label, table["discovery"].dropna().unique()))
    if discoveries:
        sentences.append(f"Discovery: {text.plain(discoveries)}.")
    if "sd-hc-plus" in request.chosen_methods:
        sentences.append("SD-HC+ is not from the paper.")
    return " ".join(sentences)


def show_page() -> None:
    st.title("Robustness", anchor=False)
    setting = links.tabs("view", {name: AXES[name].label for name in ROBUSTNESS_AXES})
    request, device = sidebar.show(SWEEP_SEEDS, varied=[setting])
    sweep = PageSweep.along(request, setting)
    if not sweep.values:
        st.info(f"{text.plain(request.spec.label)} has no such setting. Choose another tab or another data set.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        test = choose_test(request)
        with st.container():
            runs = page_training.train_on_click("robustness", sweep.configs, device).runs
    table = sweep.table(runs)
    if table.empty:
        st.info("The lines fill in here as the runs finish.")
        return
    figure = methods_along(table, setting, AXES[setting].label, test, sweep.values)
    exports.chart("robustness", figure, caption(request, sweep, table, len(runs)))
    exports.menu(f"robustness-{setting}", [figure], table, sweep.command(), sweep.python())


show_page()
