"""The p(nuisance | mode) table, to edit, with the correlations that it holds."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from sdhc.data.correlation import Correlation
from sdhc.data.dataset import NUISANCE, TARGET
from sdhc.runs.request import Request, as_flag
from sdhc_ui import text
from sdhc_ui.controls import links, widgets


def with_entry(table: np.ndarray, mode: int, nuisance: int, probability: float) -> np.ndarray:
    """One entry set, and the rest of its row scaled to make up the difference."""
    changed = table.copy()
    is_other = np.arange(table.shape[1]) != nuisance
    others = table[mode, is_other] + 1e-9
    changed[mode, is_other] = (1 - probability) * others / others.sum()
    changed[mode, nuisance] = probability
    return changed


def show(request: Request) -> pd.DataFrame:
    """Gives the table, with a row for each mode."""
    correlation = request.spec.correlation
    assert correlation is not None
    mode_names = request.spec.attributes[TARGET].modes
    nuisance_names = request.spec.attributes[NUISANCE].values
    table = np.array(request.data_config().table)

    sliders, metrics = st.columns([1.7, 1], gap="medium")
    # The last nuisance value takes what is left.
    for nuisance, name in enumerate(nuisance_names[:-1]):
        sliders.markdown(f"**How often each mode is {text.plain(name)}**: p(nuisance | mode) in training")
        for mode, column in enumerate(sliders.columns(len(table))):
            key = f"entry_{request.data}_{mode}_{nuisance}"
            on_move = partial(_put_entry_in_link, request.data, correlation, mode, nuisance)
            label = text.plain(mode_names[mode])
            with column:
                widgets.controlled(st.slider, key, float(table[mode, nuisance]), on_move, label, 0.0, 1.0)
    sliders.caption("Test 1 keeps this table, test 2 makes every entry even, and test 3 reverses it.")
    with metrics.container(horizontal=True):
        _show_correlations(correlation, table)

    frame = pd.DataFrame(table, columns=list(nuisance_names))
    frame.insert(0, "mode", mode_names)
    return frame


def _put_entry_in_link(data: str, correlation: Correlation, mode: int, nuisance: int, probability: float) -> None:
    # Another move may have changed the link since this slider was drawn.
    latest = Request(data=links.get("data") or Request().data, cor_h=links.get("cor_h"), table=links.get("table"))
    if latest.data == data:
        table = np.array(latest.table or correlation.table(latest.cor_h))
        edited = correlation.checked(with_entry(table, mode, nuisance, probability))
        links.put(cor_h=None, table=as_flag(edited))


def _show_correlations(correlation: Correlation, table: np.ndarray) -> None:
    st.metric(
        "Attribute correlation",
        f"{correlation.attribute(table):.3f}",
        help="I(a1; a2) in nats: what a cross-table of the labels shows.",
    )
    st.metric("Hidden correlation", f"{correlation.hidden(table):.3f}", help="I(m; a2 | a1) in nats: what it hides.")
