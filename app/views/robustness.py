"""Robustness: accuracy as one setting varies (the paper's Figures 5, 8 and 11)."""

import streamlit as st

from sdhc.data.dataset import TESTS
from sdhc.plots.sweeps import discovery_label, methods_along
from sdhc.plots.theme import TEST_LABELS
from sdhc_ui import text
from sdhc_ui.background import work
from sdhc_ui.controls import links, sidebar
from sdhc_ui.page_runs import AXES, ROBUSTNESS_AXES, SWEEP_SEEDS, Sweep
from sdhc_ui.panels import exports

READINGS = {
    "cor_h": "A line that stays level ignores the hidden correlation, however strong it is.",
    "sigma": "Noise makes the real cue weaker, and so the shortcut more tempting.",
    "mode_weight": "Methods without a mode loss ignore this weight, so their lines are level.",
}

st.title("Robustness", anchor=False)
name = links.tabs("view", {name: AXES[name].label for name in ROBUSTNESS_AXES})
request, device = sidebar.sidebar(SWEEP_SEEDS, varied=[name])
sweep = Sweep.along(request, name)
if not sweep.values:
    st.info(f"{text.plain(request.spec.label)} has no such setting. Choose another tab or another data set.")
    st.stop()

with st.container(horizontal=True, vertical_alignment="center"):
    tests = {test: TEST_LABELS[test] for test in (["accuracy"] if request.spec.folds else TESTS)}
    score = links.choice(
        st.segmented_control, "score", "Test", tests, list(tests)[-1], required=True, label_visibility="collapsed"
    )
    with st.container():
        results = work.train("robustness", sweep.configs, device, button="Train {} runs")
table = sweep.table(results.runs)
if table.empty:
    st.info("The lines fill in here as the runs finish.")
    st.stop()
figure = methods_along(table, name, AXES[name].label, score, sweep.values)
found = ", ".join(map(discovery_label, table["discovery"].dropna().unique()))
caption = (
    f"{READINGS[name]} Bands span one standard deviation over {len(request.seeds)} seeds. "
    f"{len(results.runs)} of {len(sweep.configs)} runs are in."
    + f" Discovery: {text.plain(found)}." * bool(found)
    + " SD-HC+ is not from the paper." * ("sd-hc-plus" in request.chosen_methods)
)
exports.chart("robustness", figure, caption)
exports.menu(f"robustness-{name}", figure, table, sweep.command(), sweep.python())
