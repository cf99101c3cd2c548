"""Models: list, open, download, upload, delete and restore runs."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st
from streamlit.typing import UploadedFile

from sdhc.errors import InputError
from sdhc.runs import checkpoint
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.controls import links, widget_keys
from sdhc_ui.panels import run_details, run_table
from sdhc_ui.saving import save_button, saved_runs
from sdhc_ui.saving.saved_runs import SavedRun, SavedRuns


def keep_uploads(user_runs: SavedRuns, files: Sequence[UploadedFile]) -> None:
    st.session_state["model errors"] = []
    for file in files:
        try:
            run = checkpoint.from_bytes(file.getvalue(), file.name)
            links.put(run=user_runs.keep(run))
        except InputError as error:
            st.session_state["model errors"].append(str(error))
    # A new key empties the box, and frees the server's copy.
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.rerun()


def change_and_open[Subject](change: Callable[[Subject], None], subject: Subject, opened: str | None) -> None:
    """Delete, restore or erase, and then show the run `opened`."""
    links.put(run=opened)
    try:
        change(subject)
    except InputError as error:
        st.session_state["model errors"] = [str(error)]


def run_buttons(user_runs: SavedRuns, name: str, entry: SavedRun) -> None:
    """A deleted run stays open, so the second click of a double click finds its own button, disabled.

    Were the next run opened instead, that click would find the next run's Delete.
    """
    with st.container(horizontal=True):
        st.download_button(
            "Download", entry.content, name + checkpoint.SUFFIX, icon=":material/download:", on_click="ignore"
        )
        st.button(
            "Delete",
            key=f"delete_{name}",
            icon=":material/delete:",
            disabled=entry.place in ("Shipped", "Trash"),
            on_click=change_and_open,
            args=(user_runs.delete, name, name),
        )
    if entry.place == "Trash":
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown("This run is in the trash.", width="stretch")
            st.button(
                "Restore",
                key=f"restore_{name}",
                type="primary",
                icon=":material/undo:",
                on_click=change_and_open,
                args=(user_runs.restore, name, name),
            )


def empty_trash_button(user_runs: SavedRuns, names: Sequence[str], opened: str) -> None:
    """It erases the runs that it counted, and none that another tab has deleted since."""
    with st.popover("Empty the trash", icon=":material/delete_forever:", key=widget_keys.about("empty", names)):
        st.markdown("This cannot be undone.")
        st.button(
            "Erase 1 run for good" if len(names) == 1 else f"Erase {len(names)} runs for good",
            key=widget_keys.about("erase", names),
            type="primary",
            on_click=change_and_open,
            args=(user_runs.erase, names, None if opened in names else opened),
        )


def describe(entry: SavedRun) -> str:
    facts = run_table.facts(entry)
    return f"{facts['Method']} on {facts['Data']}, seed {facts['Seed']}" if "Data" in facts else facts["Method"]


def introduction() -> str:
    if permissions.is_host():
        lifetime = "Saved runs stay on this machine until you delete them."
    else:
        lifetime = (
            "Yours are private, and last until you reload or leave, so download those you want. "
            + permissions.how_to_be_host()
        )
    return f"The runs that ship with the app, and those you save from Compare or upload. {lifetime}"


def upload_box(user_runs: SavedRuns) -> None:
    files = st.sidebar.file_uploader(
        "Upload runs",
        checkpoint.SUFFIX,
        accept_multiple_files=True,
        key=f"upload {st.session_state.get('uploads', 0)}",
        max_upload_size=permissions.upload_megabytes(),
    )
    if files:
        keep_uploads(user_runs, files)


def choose_run(listed: Mapping[str, SavedRun], trash: Mapping[str, SavedRun]) -> str:
    labels = {name: f"{row}. {describe(entry)}" for row, (name, entry) in enumerate(listed.items(), 1)}
    labels |= {name: f"Trash {row}. {describe(entry)}" for row, (name, entry) in enumerate(trash.items(), 1)}
    return links.choice(st.selectbox, "run", "Open a run", labels, next(iter(labels)), label_visibility="collapsed")


def show_lists(
    user_runs: SavedRuns, listed: Mapping[str, SavedRun], trash: Mapping[str, SavedRun], opened: str
) -> None:
    runs_tab, trash_tab = st.tabs(["Runs", "Trash"])
    with runs_tab:
        if listed:
            run_table.show("runs", listed, opened)
        st.caption("Click a row to open it. Weight is the constraint's. SD-HC+ and cell-wise are not from the paper.")
    with trash_tab:
        if trash:
            run_table.show("trash", trash, opened)
            st.caption("Click a row to open it, and then Restore to bring it back.")
            empty_trash_button(user_runs, list(trash), opened)
        else:
            st.caption("The trash is empty. A run that you delete waits here until you restore it or empty the trash.")


def shipped_in_order() -> dict[str, SavedRun]:
    shipped = saved_runs.shipped()
    names = sorted(shipped, key=lambda name: run_table.facts(shipped[name])["order"])
    return {name: shipped[name] for name in names}


def show_page() -> None:
    st.title("Models", anchor=False)
    st.markdown(introduction())
    user_runs = saved_runs.of_current_user()
    upload_box(user_runs)
    with st.container():
        for error in st.session_state.pop("model errors", ()):
            st.error(text.plain(error))
        save_button.show_progress()

    listed = user_runs.saved() | shipped_in_order()
    trash = {name: entry for name, entry in user_runs.trash().items() if name not in listed}
    entries = listed | trash
    if not entries:
        st.info("There are no runs yet. Save some from Compare.")
        return
    left, right = st.columns([1.7, 1], gap="medium")
    with right:
        opened = choose_run(listed, trash)
        run_buttons(user_runs, opened, entries[opened])
        run_details.show(entries[opened])
    with left:
        show_lists(user_runs, listed, trash, opened)


show_page()
