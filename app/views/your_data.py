"""Your data: a verdict on the user's own table, and a model to take away."""

from dataclasses import replace
from functools import partial

import streamlit as st

from sdhc.auditing import Audit
from sdhc.data.tables.prepare import Prepared
from sdhc.data.tables.roles import Roles
from sdhc.errors import InputError
from sdhc.plots import audit as plots
from sdhc.plots.photos import mode_sheets
from sdhc.readers.cells import listed
from sdhc.readers.table import Table
from sdhc.reports.audit import BADGES, FILES
from sdhc_ui import text
from sdhc_ui.background import slots
from sdhc_ui.controls import column_roles, links, table_upload
from sdhc_ui.controls.table_upload import TableSource
from sdhc_ui.panels import exports

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200
TABS = {"evidence": "Evidence", "modes": "Modes", "methods": "Methods", "file": "File"}
DOWNLOAD_LABELS = ("Report", "Rows with modes", "Model")
AUDIT_BUTTON = "Run the audit"


def show_preview(table: Table, prepared: Prepared | None = None) -> None:
    st.caption(f"{len(table):,} rows and {len(table.kinds):,} columns. The first of them, as read:")
    st.dataframe(table.preview(PREVIEW_ROWS, PREVIEW_COLUMNS), height=215)
    left, right = st.columns([2, 3], gap="medium")
    left.dataframe(table.summary(PREVIEW_COLUMNS), hide_index=True)
    notes = prepared.all_notes if prepared else table.notes
    right.markdown("\n".join(f"- {text.plain(note)}" for note in notes))


def show_chart(name: str, audit: Audit) -> None:
    """`name` is that of a function in `sdhc.plots.audit`."""
    figure = getattr(plots, name)(audit)
    exports.chart(name, figure, plots.CAPTIONS[name])


def show_verdict(audit: Audit) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"### :{BADGES[audit.verdict]}[{audit.title}]", anchors=False)
        st.markdown(f"{text.plain(audit.headline)}\n\n{text.plain(audit.advice)}")


def show_downloads(audit: Audit, command: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, (file_name, make_file) in zip(DOWNLOAD_LABELS, FILES.items(), strict=True):
            st.download_button(
                label, partial(make_file, audit), file_name, icon=":material/download:", on_click="ignore"
            )
        with st.popover("Commands", icon=":material/terminal:"):
            new_data = "new-images" if audit.pictures else "new-rows.csv"
            st.code(f"{command}\nsdhc predict audit/model.safetensors {new_data}", "bash", wrap_lines=True)
        st.caption(audit.scope)


def show_evidence(audit: Audit, prepared: Prepared) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        show_chart("mode_shares", audit)
    with right:
        show_chart("correlations", audit)
    if prepared.set_aside:
        st.caption(f"Set aside: {text.plain(listed(prepared.set_aside))}. The File tab says why.")


def show_modes(audit: Audit) -> None:
    with st.container(horizontal=True):
        for name, sheet in mode_sheets(audit).items():
            st.image(sheet, text.plain(name), width=224)
    show_chart("class_maps", audit)
    st.table(audit.mode_summary().head(PREVIEW_ROWS).map(text.plain), hide_index=True)
    st.caption("From cell-wise discovery (not from the paper), less any cluster that the nuisance alone explains.")


def show_methods(audit: Audit) -> None:
    if audit.comparison.empty:
        st.caption("Too few examples could be held out to compare methods.")
        return
    left, right = st.columns(2, gap="large")
    with left:
        show_chart("methods", audit)
    with right:
        st.table(audit.method_summary().map(text.plain), hide_index=True)
        st.caption(audit.method_caption)


def show_audit(audit: Audit, prepared: Prepared, source: TableSource, roles: Roles) -> None:
    show_verdict(audit)
    show_downloads(audit, roles.command(source.name, **source.table.options.given(), out="audit"))
    match links.tabs("view", TABS):
        case "evidence":
            show_evidence(audit, prepared)
        case "modes":
            show_modes(audit)
        case "methods":
            show_methods(audit)
        case "file":
            show_preview(prepared.table, prepared)


def audit_images(source: TableSource, roles: Roles, key: str) -> None:
    audit = slots.call(
        "audit", table_upload.run_image_audit, source.images, source.table.options, roles, key=key, button=AUDIT_BUTTON
    )
    if audit is None:
        show_preview(source.table)
    else:
        show_audit(audit, audit.prepared, source, roles)


def audit_table(source: TableSource, roles: Roles, key: str) -> None:
    try:
        prepared = table_upload.prepared(key, source.table, roles)
    except InputError as error:
        st.error(text.plain(error))
        show_preview(source.table)
        return
    button = None if source.is_example else AUDIT_BUTTON
    audit = slots.call("audit", table_upload.run_audit, prepared.examples, key=key, button=button)
    if audit is None:
        show_preview(source.table, prepared)
    else:
        show_audit(replace(audit, prepared=prepared), prepared, source, roles)


def show_page() -> None:
    st.title("Your data", anchor=False)
    st.space("xxsmall")
    with st.sidebar:
        source = table_upload.choose_source()
        roles = column_roles.choose_roles(source)
    if roles is None:
        st.info("Check below how the file was read. Then choose the target and the nuisance in the sidebar.")
        show_preview(source.table)
        return
    key = f"{source.key} {roles}"
    if source.images is None:
        audit_table(source, roles, key)
    else:
        audit_images(source, roles, key)


show_page()
