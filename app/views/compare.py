"""Compare: methods side by side on one data setting."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from sdhc.data.dataset import NUISANCE, TARGET
from sdhc.plots import scores
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc_ui import text
from sdhc_ui.background.page_training import RunsSoFar
from sdhc_ui.controls import links, sidebar, table_editor
from sdhc_ui.page_data import comparisons
from sdhc_ui.page_data.samples import SAMPLE_ROWS
from sdhc_ui.panels import embeddings, exports, found_modes, interventions, method_panels
from sdhc_ui.saving import save_button

HEADLINE_METHODS = ("SD-HC", "SD-HC+")
HEADER_SENTENCES = 2
"""So many sentences of the data set's summary go beside the title, and the rest at the foot."""


@dataclass(frozen=True)
class Exportable:
    """What a tab has drawn."""

    table: pd.DataFrame | None = None
    figures: Sequence[go.Figure] = ()


def chosen_runs(request: Request, results: RunsSoFar) -> list[Run]:
    """Without those that only measure the limit."""
    return [run for run in results.runs if run.config.method in request.chosen_methods]


def headline(request: Request, results: RunsSoFar) -> str:
    """The first method's score on the last test, beside SD-HC's."""
    runs = chosen_runs(request, results)
    if not runs:
        return ""
    test = scores.tests_of(runs[0])[-1]
    quoted: list[str] = []
    for method_runs in scores.by_method(runs).values():
        label = method_runs[0].label
        if not quoted or label in HEADLINE_METHODS:
            mean, _ = scores.mean_and_spread(method_runs, test)
            quoted.append(f"{text.plain(label)} **{mean:.1%}**")
    condition = "When the hidden correlation is reversed (test 3)" if test == "test3" else "On held-out data"
    sentences = [f"{condition}: {', '.join(quoted)}."]
    limit = comparisons.limit(results.runs)
    if limit:
        sentences.append(f"The best without the shortcut is {limit:.1%}.")
    if not results.complete:
        sentences.append("Some runs are still to be trained.")
    return " ".join(sentences)


def choose_part(request: Request) -> str:
    """Whose rows the panels draw."""
    if request.spec.kind == "table":
        return "train"
    tests = method_panels.tests_of(request)
    parts = {name: method_panels.PART_LABELS[name] for name in ("train", *tests)}
    return links.choice(
        st.segmented_control, "rows", "Rows shown", parts, tests[-1], required=True, label_visibility="collapsed"
    )


def choose_tab(request: Request) -> str:
    tabs = {"accuracy": "Accuracy"}
    if request.spec.correlation:
        tabs |= {"table": "Correlation table", "intervene": "Intervene"}
    tabs |= {"tsne": "t-SNE", "modes": "Modes found", "cells": "Cells", "losses": "Losses"}
    return links.tabs("view", tabs)


def show_accuracy(request: Request, results: RunsSoFar) -> Exportable:
    runs = chosen_runs(request, results)
    limit = comparisons.limit(results.runs)
    if len(runs) > len(scores.by_method(runs)):
        spread_note = "Whiskers and bands span one standard deviation."
    else:
        spread_note = "One seed: add more to see the spread."
    left, right = st.columns(2, gap="medium")
    bars = scores.accuracy_bars(runs, limit)
    with left:
        exports.chart("accuracy", bars, f"Bars that stay level have no shortcut. {spread_note}")
    if request.spec.correlation:
        shifts = comparisons.shift_table(runs)
        curve = scores.shift_curve(shifts, limit)
        with right:
            caption = "The shift curve: from the training correlation, through none, to its reverse."
            exports.chart("shift", curve, caption)
            exports.menu("shift", [curve], shifts, request.command(), request.python(), "Export the curve")
    return Exportable(pd.DataFrame([run.record() for run in results.runs]), [bars])


def show_modes(drawn_runs: Sequence[Run]) -> Exportable:
    with_modes = {run.config.method: run for run in drawn_runs if run.config.modes}
    if not with_modes:
        st.caption("None of these methods discovers modes. Add SD-HC to see some.")
        return Exportable()
    labels = {method: text.plain(run.label) for method, run in with_modes.items()}
    method = links.choice(
        st.segmented_control, "of", "Method", labels, next(iter(labels)), required=True, label_visibility="collapsed"
    )
    return Exportable(found_modes.show(with_modes[method]))


def show_cells(drawn_runs: Sequence[Run], runs: Sequence[Run]) -> Exportable:
    config = drawn_runs[0].config
    # Each fold holds out other nuisance values, so only the drawn fold's cells go together.
    same_fold = [run for run in runs if run.config.data == config.data]
    attributes = dataset(config.data, config.seed).attributes
    table = scores.cell_table(same_fold, attributes[TARGET], attributes[NUISANCE])
    figure = scores.cell_grid(table)
    caption = "Test accuracy in percent, for each mode (or class) under each nuisance. A shortcut fails the rare ones."
    exports.chart("cells", figure, caption)
    return Exportable(table, [figure])


def show_losses(drawn_runs: Sequence[Run]) -> Exportable:
    table = scores.loss_table(drawn_runs)
    if table.empty:
        st.caption("These methods are solved in closed form, so they have no training losses.")
        return Exportable(table)
    figure = scores.loss_curves(table)
    caption = "The first seed's training losses. A critic's loss is high when it cannot tell real pairs from shuffled."
    exports.chart("losses", figure, caption)
    return Exportable(table, [figure])


def show_tab(tab: str, request: Request, results: RunsSoFar) -> Exportable:
    if tab == "table":
        return Exportable(table_editor.show(request))
    if results.pending:
        st.caption("This fills in when training ends.")
        return Exportable()
    runs = chosen_runs(request, results)
    drawn_runs = comparisons.first_seed_runs(request, runs)
    if not drawn_runs:
        st.caption("This fills in once the runs are trained.")
        return Exportable()
    match tab:
        case "accuracy":
            return show_accuracy(request, results)
        case "intervene":
            return Exportable(interventions.show(drawn_runs, runs))
        case "tsne":
            return Exportable(embeddings.show(drawn_runs))
        case "modes":
            return show_modes(drawn_runs)
        case "cells":
            return show_cells(drawn_runs, runs)
        case _:
            return show_losses(drawn_runs)


def what_is_drawn(request: Request) -> str:
    sentence = f"Panels draw seed {request.seeds[0]}"
    if request.spec.folds:
        sentence += ", fold 0"
    if request.spec.kind == "points":
        sentence += f", with {SAMPLE_ROWS} of its rows"
    return f"{sentence}."


def show_page() -> None:
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Compare", anchor=False, width="content")
    request, device = sidebar.show()
    sentences = re.split(r"(?<=\.) ", request.spec.summary)
    with header:
        st.caption(text.plain(" ".join(sentences[:HEADER_SENTENCES])), width="stretch")
        part = choose_part(request)
    results = method_panels.show("compare", request, device, part, partial(headline, request))
    tab = choose_tab(request)
    with st.container(key="view"):
        drawn = show_tab(tab, request, results)
    with st.container(horizontal=True, vertical_alignment="center"):
        exports.menu(f"compare-{tab}", drawn.figures, drawn.table, request.command(), request.python())
        save_button.show(chosen_runs(request, results) if results.complete else [], device)
    st.caption(f"{text.plain(' '.join(sentences[HEADER_SENTENCES:]))} {what_is_drawn(request)}")


show_page()
