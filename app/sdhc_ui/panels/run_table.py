"""A table of stored runs, in which a click on a row opens that run."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import streamlit as st

from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.runs.run import Run
from sdhc_ui.controls import links, widget_keys
from sdhc_ui.saving.saved_runs import SavedRun

SCORES = {"test1": "Test 1", "test3": "Test 3", "accuracy": "Accuracy"}
MAX_ROWS_WITHOUT_SCROLLING = 13
SCROLLING_HEIGHT = 490


def facts(entry: SavedRun) -> dict[str, Any]:
    """A run's row, with its `order` among shipped runs."""
    return _facts(entry.version, entry.load)


@st.cache_data(max_entries=2000, show_spinner=False)
def _facts(version: str, _load: Callable[[], Run]) -> dict[str, Any]:
    try:
        run = _load()
    except InputError:
        return {"Method": "Cannot be opened", "order": ()}
    config = run.config
    method = METHODS.get(config.method)
    return {
        "Data": config.data.name,
        "Method": run.label,
        "Weight": config.recipe.strength if method and method.tunable else None,
        "Discovery": config.discovery or "",
        "Seed": config.seed,
        "σ": config.data.sigma,
        **{label: 100 * run.scores[name] for name, label in SCORES.items() if name in run.scores},
        "order": (_position(config.data.name, DATASETS), _position(config.method, METHODS), config.recipe.strength),
    }


def _position(name: str, table: Mapping[str, Any]) -> int:
    """A name that the table lacks comes last."""
    return [*table, name].index(name)


def show(table: str, entries: Mapping[str, SavedRun], opened: str) -> None:
    names = list(entries)
    resets: Counter[str] = st.session_state.setdefault("table resets", Counter())

    def key() -> str:
        # A selection is a row number, so it must not outlive the rows that it counted.
        return widget_keys.about(f"{table}_{resets[table]}", names)

    def selected() -> str | None:
        cells = st.session_state[key()].selection.cells if key() in st.session_state else []
        if not cells:
            return None
        row, _column = cells[0]
        return names[row]

    def open_selected() -> None:
        name = selected()
        if name:
            links.put(run=name)

    # A click on the selected cell is not reported, so a run that is no longer open must not stay selected.
    if selected() not in (None, opened):
        resets[table] += 1
    records = [{"Kept": entry.place} | facts(entry) for entry in entries.values()]
    rows = pd.DataFrame(records, index=range(1, len(records) + 1))
    st.dataframe(
        rows.drop(columns="order"),
        column_config={name: st.column_config.NumberColumn(format="%.1f") for name in SCORES.values()},
        height="content" if len(rows) <= MAX_ROWS_WITHOUT_SCROLLING else SCROLLING_HEIGHT,
        placeholder="",
        key=key(),
        on_select=open_selected,
        selection_mode="single-cell",
    )
