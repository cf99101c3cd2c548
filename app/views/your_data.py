"""Your data: a verdict on the user's own table, and a model to take away."""

from dataclasses import replace
from functools import partial

import streamlit as st

from sdhc.auditing import Audit
from sdhc.data.tables.prepare import Prepared
from sdhc.errors import InputError
from sdhc.plots import audit as plots
from sdhc.plots.photos import mode_sheets
from sdhc.readers.cells import listed
from sdhc.readers.table import Table
from sdhc.reports.audit import BADGES, FILES
from sdhc_ui import text
from sdhc_ui.background import work
from sdhc_ui.controls import links, table_upload
from sdhc_ui.panels import exports

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200


def preview(table: Table, prepared: Prepared | None) -> None:
    st.caption(f"{len(table):,} rows and {len(table.kinds):,} columns. The first of them, as read:")
    st.dataframe(table.preview(PREVIEW_ROWS, PREVIEW_COLUMNS), height=215)
    left, right = st.columns([2, 3], gap="medium")
    left.dataframe(table.summary(PREVIEW_COLUMNS), hide_index=True)
    right.markdown("\n".join(f"- {text.plain(note)}" for note in (prepared.all_notes if prepared else table.notes)))


def chart(name: str, audit: Audit) -> None:
    exports.chart(name, getattr(plots, name)(audit), plots.CAPTIONS[name])


def show(audit: Audit, prepared: Prepared, command: str) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"### :{BADGES[audit.verdict]}[{audit.title}]", anchors=False)
        st.markdown(f"{text.plain(audit.headline)}\n\n{text.plain(audit.advice)}")
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, (name, make) in zip(("Report", "Rows with modes", "Model"), FILES.items(), strict=True):
            st.download_button(label, partial(make, audit), name, icon=":material/download:", on_click="ignore")
        with st.popover("Commands", icon=":material/terminal:"):
            new = "new-images" if audit.pictures else "new-rows.csv"
            st.code(f"{command}\nsdhc predict audit/model.safetensors {new}", "bash", wrap_lines=True)
        st.caption(audit.scope)
    view = links.tabs("view", {"evidence": "Evidence", "modes": "Modes", "methods": "Methods", "file": "File"})
    if view == "evidence":
        left, right = st.columns([3, 2], gap="large")
        with left:
            chart("mode_shares", audit)
        with right:
            chart("correlations", audit)
    elif view == "modes":
        with st.container(horizontal=True):
            for name, sheet in mode_sheets(audit).items():
                st.image(sheet, text.plain(name), width=224)
        chart("class_maps", audit)
        st.table(audit.mode_summary().head(PREVIEW_ROWS).map(text.plain), hide_index=True)
        st.caption("From cell-wise discovery (not from the paper), less any cluster that the nuisance alone explains.")
    elif view == "file":
        preview(prepared.table, prepared)
    elif audit.comparison.empty:
        st.caption("Too few examples could be held out to compare methods.")
    else:
        left, right = st.columns(2, gap="large")
        with left:
            chart("methods", audit)
        right.table(audit.method_summary().map(text.plain), hide_index=True)
        right.caption(audit.method_caption)
    if view == "evidence" and prepared.set_aside:
        st.caption(f"Set aside: {text.plain(listed(prepared.set_aside))}. The File tab says why.")


st.title("Your data", anchor=False)
st.space("xxsmall")
with st.sidebar:
    source = table_upload.source()
    roles = table_upload.roles(source)
if roles is None:
    st.info("Check below how the file was read. Then choose the target and the nuisance in the sidebar.")
    preview(source.table, None)
elif source.images is not None:
    key = f"{source.key} {roles}"
    run = table_upload.run_image_audit
    if result := work.call("audit", run, source.images, source.table.options, roles, key=key, button="Run the audit"):
        show(result, result.prepared, roles.command(source.name, **source.table.options.given(), out="audit"))
    else:
        preview(source.table, None)
else:
    key = f"{source.key} {roles}"
    try:
        prepared = table_upload.prepared(key, source.table, roles)
    except InputError as error:
        st.error(text.plain(error))
        preview(source.table, None)
        st.stop()
    button = "Run the audit" if source.uploaded else None
    result = work.call("audit", table_upload.run_audit, prepared.examples, key=key, button=button)
    if result is None:
        preview(source.table, prepared)
    else:
        command = roles.command(source.name, **source.table.options.given(), out="audit")
        show(replace(result, prepared=prepared), prepared, command)
