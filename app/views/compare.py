"""Compare: methods side by side on one data setting."""

import re

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from sdhc.data.dataset import TESTS
from sdhc.plots import scores
from sdhc.runs.run import dataset
from sdhc_ui import page_runs, saving, text
from sdhc_ui.background import work
from sdhc_ui.controls import links, sidebar, table_editor
from sdhc_ui.panels import exports, found_modes, interventions, method_panels

head = st.container(horizontal=True, vertical_alignment="center")
head.title("Compare", anchor=False, width="content")
request, device = sidebar.sidebar()
spec = request.spec
sentences = re.split(r"(?<=\.) ", spec.summary)
head.caption(text.plain(" ".join(sentences[:2])), width="stretch")


def summary(results: work.Results) -> str:
    groups = [runs for name, runs in scores.by_method(results.runs).items() if name in request.chosen_methods]
    if not groups:
        return ""
    test = scores.tests_of(groups[0][0])[-1]
    means = {text.plain(runs[0].label): f"{scores.mean_and_spread(runs, test)[0]:.1%}" for runs in groups}
    told = [name for at, name in enumerate(means) if at == 0 or name in (text.plain("SD-HC"), text.plain("SD-HC+"))]
    where = "When the hidden correlation is reversed (test 3)" if test == "test3" else "On held-out data"
    limit = page_runs.limit(results.runs)
    best = f" The best without the shortcut is {limit:.1%}." if limit else ""
    partial = "" if results.complete else " Some runs are still to be trained."
    return f"{where}: {', '.join(f'{name} **{means[name]}**' for name in told)}.{best}{partial}"


parts = {name: method_panels.PARTS[name] for name in ("train", *(["accuracy"] if spec.folds else TESTS))}
part = "train"
if spec.kind != "table":
    with head:
        default = list(parts)[-1]
        part = links.choice(
            st.segmented_control, "rows", "Rows shown", parts, default, required=True, label_visibility="collapsed"
        )
results = method_panels.show("compare", request, device, part, summary)
runs = [run for run in results.runs if run.config.method in request.chosen_methods]
drawn = page_runs.drawn(request, runs)
limit = page_runs.limit(results.runs)

views = {
    "accuracy": "Accuracy",
    **({"table": "Correlation table", "intervene": "Intervene"} if spec.correlation else {}),
    "tsne": "t-SNE",
    "modes": "Modes found",
    "cells": "Cells",
    "losses": "Losses",
}
view = links.tabs("view", views)
figure: go.Figure | None = None
table: pd.DataFrame | None = None
with st.container(key="view"):
    if view == "table":
        table = table_editor.show(request)
    elif results.jobs or not drawn:
        st.caption("This fills in when training ends." if results.jobs else "This fills in once the runs are trained.")
    elif view == "accuracy":
        table, left, right = pd.DataFrame([run.record() for run in results.runs]), *st.columns(2, gap="medium")
        spread = (
            "Whiskers and bands span one standard deviation."
            if len(runs) > len(scores.by_method(runs))
            else "One seed: add more to see the spread."
        )
        with left:
            exports.chart(
                "accuracy",
                figure := scores.accuracy_bars(runs, limit),
                f"Bars that stay level have no shortcut. {spread}",
            )
        if spec.correlation:
            with right:
                shifts = page_runs.shift_table(runs)
                caption = "The shift curve: from the training correlation, through none, to its reverse."
                exports.chart("shift", curve := scores.shift_curve(shifts, limit), caption)
                exports.menu("shift", curve, shifts, request.command(), request.python(), "Export the curve")
    elif view == "intervene":
        table = interventions.intervention(drawn, runs)
    elif view == "tsne":
        table = interventions.representations(drawn)
    elif view == "modes":
        finders = {run.config.method: run for run in drawn if run.config.modes}
        if finders:
            labels = {name: text.plain(run.label) for name, run in finders.items()}
            chosen = links.choice(
                st.segmented_control,
                "of",
                "Method",
                labels,
                next(iter(labels)),
                required=True,
                label_visibility="collapsed",
            )
            table = found_modes.show(finders[chosen])
        else:
            st.caption("None of these methods discovers modes. Add SD-HC to see some.")
    elif view == "cells":
        # Each fold holds out other nuisance values, so only the drawn fold's cells go together.
        first = drawn[0].config
        alike = [run for run in runs if run.config.data == first.data]
        table = scores.cell_table(alike, *dataset(first.data, first.seed).attributes[:2])
        caption = (
            "Test accuracy in percent, for each mode (or class) under each nuisance. A shortcut fails the rare ones."
        )
        exports.chart("cells", figure := scores.cell_grid(table), caption)
    else:
        table = scores.loss_table(drawn)
        caption = (
            "The first seed's training losses. A critic's loss is high when it cannot tell real pairs from shuffled."
        )
        exports.chart("losses", figure := scores.loss_curves(table), caption)

with st.container(horizontal=True, vertical_alignment="center"):
    exports.menu(f"compare-{view}", figure, table, request.command(), request.python())
    saving.button(runs if results.complete else [], device)
shown = f" Panels draw seed {request.seeds[0]}" + (", fold 0" if spec.folds else "")
shown += f", with {page_runs.SHOWN_ROWS} of its rows." if spec.kind == "points" else "."
st.caption(f"{text.plain(' '.join(sentences[2:]))}{shown}")
