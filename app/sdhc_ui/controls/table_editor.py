"""The p(nuisance | mode) table, to edit, with the correlations that it holds."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from sdhc.runs.request import Request, as_flag
from sdhc_ui import text
from sdhc_ui.controls import links, widgets


def with_entry(table: np.ndarray, mode: int, value: int, p: float) -> np.ndarray:
    """One entry set, and the rest of its row scaled to make up the difference."""
    changed = table.copy()
    others = np.arange(table.shape[1]) != value
    rest = table[mode, others] + 1e-9
    changed[mode, others] = (1 - p) * rest / rest.sum()
    changed[mode, value] = p
    return changed


def show(request: Request) -> pd.DataFrame:
    correlation = request.spec.correlation
    target, nuisance = request.spec.attributes[:2]
    assert correlation is not None
    table = np.array(request.data_config().table)

    def edited(mode: int, value: int, p: float) -> None:
        # Another move may have changed the link since this slider was drawn.
        latest = Request(data=links.get("data") or Request().data, cor_h=links.get("cor_h"), table=links.get("table"))
        if latest.data == request.data:
            rows = with_entry(np.array(latest.table or correlation.table(latest.cor_h)), mode, value, p)
            links.put(cor_h=None, table=as_flag(correlation.checked(rows)))

    entries, readings = st.columns([1.7, 1], gap="medium")
    # The last nuisance value takes what is left.
    for value, name in enumerate(nuisance.values[:-1]):
        entries.markdown(f"**How often each mode is {text.plain(name)}**: p(nuisance | mode) in training")
        for mode, column in enumerate(entries.columns(len(table))):
            with column:
                key = f"entry_{request.data}_{mode}_{value}"
                p = float(table[mode, value])
                label = target.modes[mode]
                widgets.controlled(st.slider, key, p, partial(edited, mode, value), text.plain(label), 0.0, 1.0)
    entries.caption("Test 1 keeps this table, test 2 makes every entry even, and test 3 reverses it.")
    with readings.container(horizontal=True):
        st.metric(
            "Attribute correlation",
            f"{correlation.attribute(table):.3f}",
            help="I(a1; a2) in nats: what a cross-table of the labels shows.",
        )
        st.metric(
            "Hidden correlation", f"{correlation.hidden(table):.3f}", help="I(m; a2 | a1) in nats: what it hides."
        )
    return pd.DataFrame(table, columns=list(nuisance.values)).assign(mode=target.modes)[["mode", *nuisance.values]]
