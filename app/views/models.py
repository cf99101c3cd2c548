"""Models: list, open, download, upload, delete and restore runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st
from streamlit.typing import UploadedFile

from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.runs import checkpoint
from sdhc.runs.request import Request, as_flag
from sdhc.runs.run import Run
from sdhc_ui import saved_runs, saving, text
from sdhc_ui.access import permissions
from sdhc_ui.controls import links, widget_keys
from sdhc_ui.panels import board, method_panels, run_table


def upload(own: saved_runs.SavedRuns, files: Sequence[UploadedFile]) -> None:
    st.session_state["model faults"] = []
    for file in files:
        try:
            links.put(run=own.keep(checkpoint.from_bytes(file.getvalue(), file.name)))
        except InputError as error:
            st.session_state["model faults"].append(str(error))
    # A new key empties the box, and frees the server's copy.
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.rerun()


def apply[Subject](change: Callable[[Subject], None], subject: Subject, opened: str | None) -> None:
    """Delete, restore or erase, and then show the run `opened`."""
    links.put(run=opened)
    try:
        change(subject)
    except InputError as error:
        st.session_state["model faults"] = [str(error)]


def run_buttons(own: saved_runs.SavedRuns, name: str, entry: saved_runs.SavedRun) -> None:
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
            on_click=apply,
            args=(own.delete, name, name),
        )
    if entry.place == "Trash":
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown("This run is in the trash.", width="stretch")
            st.button(
                "Restore",
                key=f"restore_{name}",
                type="primary",
                icon=":material/undo:",
                on_click=apply,
                args=(own.restore, name, name),
            )


def empty_trash_button(own: saved_runs.SavedRuns, names: Sequence[str], opened: str) -> None:
    """It erases the runs that it counted, and none that another tab has deleted since."""
    with st.popover("Empty the trash", icon=":material/delete_forever:", key=widget_keys.about("empty", names)):
        st.markdown("This cannot be undone.")
        st.button(
            "Erase 1 run for good" if len(names) == 1 else f"Erase {len(names)} runs for good",
            key=widget_keys.about("erase", names),
            type="primary",
            on_click=apply,
            args=(own.erase, names, None if opened in names else opened),
        )


def describe(entry: saved_runs.SavedRun) -> str:
    facts = run_table.facts(entry)
    return f"{facts['Method']} on {facts['Data']}, seed {facts['Seed']}" if "Data" in facts else facts["Method"]


def show_run(entry: saved_runs.SavedRun) -> None:
    try:
        run = entry.load()
    except InputError as error:
        st.error(text.plain(error))
        return
    try:
        draw(run)
    except InputError as error:
        st.info(text.plain(error))
    with st.expander("Settings and scores"):
        st.json({"scores": run.scores, "config": run.config.portable()})


def draw(run: Run) -> None:
    """A file may say anything, so its data is rebuilt only from settings that pass a request's own checks."""
    config = run.config
    spec = DATASETS.get(run.config.data.name)
    if spec is None or spec.needs_source or config.method not in METHODS:
        raise InputError("This run's data or method is not at hand here, so only its scores are shown.")
    data = Request(data=config.data.name, sigma=config.data.sigma, table=config.data.table).data_config()
    if data != config.data or config.recipe.encoder not in (spec.quick.encoder, spec.paper.encoder):
        raise InputError("This run used other files or another encoder, so only its scores are shown.")
    scene = method_panels.scene_of(config, "test3")
    assert scene.rows is not None
    shapes = [tuple(run.weights[name].shape) for name in ("centre", "heads.0.bias") if name in run.weights]
    if shapes != [tuple(scene.rows.shape), (len(scene.attributes[0].values),)]:
        raise InputError("This run holds no weights for its data, so only its scores are shown.")
    panel = replace(method_panels.heading(config), bars=method_panels.bars([run]), **method_panels.answers(run, scene))
    board.draw(
        "board_model",
        replace(
            scene.board, identity=config.key, aspect=1.6, legend=[*scene.board.legend, *method_panels.starred([panel])]
        ),
        [panel],
    )
    st.caption("Rows of test 3, with the errors marked.")
    settings: dict[str, object] = {
        "data": data.name,
        "sigma": data.sigma,
        "table": data.table,
        "methods": config.method,
        "seed": config.seed,
    }
    settings |= {"modes": config.modes, "discovery": config.discovery, "mode_labels": config.mode_labels or None}
    usual = Request(data=data.name, schedule=config.schedule).config(data, config.method, config.seed).recipe
    changes = [f"{name}={value}" for name, value in config.recipe if value not in (getattr(usual, name), None)]
    settings |= {"set": ",".join(changes) or None, "schedule": None if config.schedule == "quick" else config.schedule}
    asked = {name: as_flag(value) for name, value in settings.items() if value is not None}
    st.page_link(
        "views/compare.py", label="Compare on this setting", icon=":material/arrow_forward:", query_params=asked
    )


st.title("Models", anchor=False)
where = (
    "Saved runs stay on this machine until you delete them."
    if permissions.is_host()
    else "Yours are private, and last until you reload or leave, so download those you want. "
    + permissions.how_to_be_host()
)
st.markdown(f"The runs that ship with the app, and those you save from Compare or upload. {where}")
with st.sidebar:
    uploaded = st.file_uploader(
        "Upload runs",
        checkpoint.SUFFIX,
        accept_multiple_files=True,
        key=f"upload {st.session_state.get('uploads', 0)}",
        max_upload_size=permissions.upload_megabytes(),
    )
own = saved_runs.own()
if uploaded:
    upload(own, uploaded)
with st.container():
    for fault in st.session_state.pop("model faults", ()):
        st.error(text.plain(fault))
    saving.show_progress()

shipped = sorted(saved_runs.shipped().items(), key=lambda item: run_table.facts(item[1])["order"])
listed = own.saved() | dict(shipped)
trash = {name: entry for name, entry in own.trash().items() if name not in listed}
entries = listed | trash
if not entries:
    st.info("There are no runs yet. Save some from Compare.")
    st.stop()
left, right = st.columns([1.7, 1], gap="medium")
with right:
    labels = {name: f"{row}. {describe(entry)}" for row, (name, entry) in enumerate(listed.items(), 1)}
    labels |= {name: f"Trash {row}. {describe(entry)}" for row, (name, entry) in enumerate(trash.items(), 1)}
    opened = links.choice(st.selectbox, "run", "Open a run", labels, next(iter(labels)), label_visibility="collapsed")
    run_buttons(own, opened, entries[opened])
    show_run(entries[opened])

runs_tab, trash_tab = left.tabs(["Runs", "Trash"])
with runs_tab:
    if listed:
        run_table.show("runs", listed, opened)
    st.caption("Click a row to open it. Weight is the constraint's. SD-HC+ and cell-wise are not from the paper.")
with trash_tab:
    if trash:
        run_table.show("trash", trash, opened)
        st.caption("Click a row to open it, and then Restore to bring it back.")
        empty_trash_button(own, list(trash), opened)
    else:
        st.caption("The trash is empty. A run that you delete waits here until you restore it or empty the trash.")
