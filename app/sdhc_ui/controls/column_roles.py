"""The Your data page's controls for the roles of a table's columns."""

import streamlit as st

from sdhc.data.tables.examples import MAX_UNBINNED
from sdhc.data.tables.roles import Roles
from sdhc.data.tables.windows import MIN_WINDOW
from sdhc_ui.controls.table_upload import TableSource

EXAMPLE_ROLES = Roles("condition", "plant")
MAX_BINS = 50


def choose_roles(source: TableSource) -> Roles | None:
    """None until the target and the nuisance are chosen."""
    target = _column(source, "Target (a1)", "The classes that a model should predict.", EXAMPLE_ROLES.target)
    nuisance = _column(source, "Nuisance (a2)", "What it should not depend on, such as a site.", EXAMPLE_ROLES.nuisance)
    bins = _bins(source, nuisance) if nuisance else None
    with st.expander("Recordings and features"):
        recording = _column(source, "Recording or subject", "Its rows stay on one side of every split.")
        window = st.number_input(
            "Window length",
            MIN_WINDOW,
            value=None,
            placeholder="One row an example",
            help="For a signal in time order: make one example of every so many rows.",
            key=f"window {source.digest}",
        )
        names = list(source.table.kinds)
        ignore = st.multiselect("Ignore", names, key=f"ignore {source.digest}")
        keep = st.multiselect("Keep, though set aside", names, key=f"keep {source.digest}")
    if not target or not nuisance:
        return None
    return Roles(target, nuisance, tuple(ignore), tuple(keep), recording, window, bins)


def _column(source: TableSource, label: str, tooltip: str, in_example: str | None = None) -> str | None:
    names = list(source.table.kinds)
    index = names.index(in_example) if source.is_example and in_example else None
    key = f"{label} {source.digest}"
    return st.selectbox(label, names, index, help=tooltip, placeholder="Choose a column", key=key)


def _bins(source: TableSource, nuisance: str) -> int | None:
    """Offered only for a nuisance that is a number or a time with many values."""
    table = source.table
    if table.kinds[nuisance] == "text" or len(table.labels(nuisance).names) <= MAX_UNBINNED:
        return None
    return st.number_input(
        "Bins of the nuisance",
        min_value=0,
        max_value=MAX_BINS,
        value=None,
        placeholder="Automatic",
        help="0 for no binning.",
        key=f"bins {source.digest} {nuisance}",
    )
