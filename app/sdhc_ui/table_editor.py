"""The p(nuisance | mode) table, to edit, with the correlations that it holds."""

import numpy as np
import pandas as pd
import streamlit as st

from sdhc.runs.request import Request
from sdhc_ui import links, text


def with_entry(table: np.ndarray, mode: int, value: int, p: float) -> np.ndarray:
    """One entry set, and the rest of its row scaled to make up the difference."""
    changed, others = table.copy(), np.arange(table.shape[1]) != value
    rest = table[mode, others] + 1e-9
    changed[mode, others], changed[mode, value] = (1 - p) * rest / rest.sum(), p
    return changed


def show(request: Request) -> pd.DataFrame:
    correlation, (target, nuisance) = request.spec.correlation, request.spec.attributes[:2]
    assert correlation is not None
    table = np.array(request.data_config().table)

    def edited(key: str, mode: int, value: int) -> None:
        rows = correlation.checked(with_entry(table, mode, value, st.session_state[key]))
        links.put(cor_h=None, table="/".join(",".join(f"{p:g}" for p in row) for row in rows))

    entries, readings = st.columns([3, 1.2], gap="large")
    # The last nuisance value takes what is left.
    for value, name in enumerate(nuisance.values[:-1]):
        entries.markdown(f"**How often each mode is {text.plain(name)}**: p(nuisance | mode) in training")
        with entries.container(horizontal=True):
            for mode, label in enumerate(target.modes):
                key = f"entry_{request.data}_{mode}_{value}"
                st.session_state[key] = float(table[mode, value])
                arguments = key, mode, value
                st.number_input(
                    text.plain(label),
                    0.0,
                    1.0,
                    step=0.05,
                    key=key,
                    on_change=edited,
                    args=arguments,
                    width=125 if len(table) < 6 else 95,
                )
    entries.caption("Test 1 keeps this table, test 2 makes every entry even, and test 3 reverses it.")
    with readings:
        st.metric(
            "Attribute correlation",
            f"{correlation.attribute(table):.3f}",
            help="I(a1; a2) in nats: what a cross-table of the labels shows.",
        )
        st.metric(
            "Hidden correlation", f"{correlation.hidden(table):.3f}", help="I(m; a2 | a1) in nats: what it hides."
        )
    return pd.DataFrame(table, columns=list(nuisance.values)).assign(mode=target.modes)[["mode", *nuisance.values]]
