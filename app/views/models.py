"""Models: list, open, download, upload and delete runs."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.runs import checkpoint
from sdhc.runs.request import Request, written
from sdhc.runs.run import Run
from sdhc_ui import board, guard, links, shelf, stage, text


def upload(files: Sequence[UploadedFile]) -> None:
    st.session_state["upload faults"] = []
    for file in files:
        try:
            links.put(run=shelf.keep(checkpoint.from_bytes(file.getvalue(), file.name)))
        except InputError as error:
            st.session_state["upload faults"].append(str(error))
    # A new key empties the box, and frees the server's copy.
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    st.rerun()


def delete(entry: shelf.Entry) -> None:
    assert entry.delete is not None
    entry.delete()
    links.put(run=None)


def draw(run: Run) -> None:
    """A file may say anything, so its data is rebuilt only from settings that pass a request's own checks."""
    config, spec = run.config, DATASETS.get(run.config.data.name)
    if spec is None or spec.needs_source or config.method not in METHODS:
        raise InputError("This run's data or method is not at hand here, so only its scores are shown.")
    data = Request(data=config.data.name, sigma=config.data.sigma, table=config.data.table).data_config()
    if data != config.data or config.recipe.encoder not in (spec.quick.encoder, spec.paper.encoder):
        raise InputError("This run used other files or another encoder, so only its scores are shown.")
    scene = stage.scene_of(config, "test3")
    assert scene.rows is not None
    shapes = [tuple(run.weights[name].shape) for name in ("centre", "heads.0.bias") if name in run.weights]
    if shapes != [tuple(scene.rows.shape), (len(scene.attributes[0].values),)]:
        raise InputError("This run holds no weights for its data, so only its scores are shown.")
    panel = replace(stage.heading(config), bars=stage.bars([run]), **stage.answers(run, scene))
    board.draw(
        "board_model",
        replace(scene.board, identity=config.key, aspect=1.6, legend=[*scene.board.legend, *stage.starred([panel])]),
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
    asked = {name: written(value) for name, value in settings.items() if value is not None}
    st.page_link(
        "views/compare.py", label="Compare on this setting", icon=":material/arrow_forward:", query_params=asked
    )


st.title("Models", anchor=False)
where = (
    "Saved runs stay on this machine until you delete them."
    if guard.is_host()
    else "Your runs are yours alone, and last until you reload or leave. Download those you want."
)
st.markdown(f"The runs that ship with the app, and those you save from Compare or upload. {where}")
with st.sidebar:
    uploaded = st.file_uploader(
        "Upload runs",
        checkpoint.SUFFIX,
        accept_multiple_files=True,
        key=f"upload {st.session_state.get('uploads', 0)}",
        max_upload_size=guard.upload_megabytes(),
    )
if uploaded:
    upload(uploaded)
for fault in st.session_state.pop("upload faults", ()):
    st.error(text.plain(fault))

entries = shelf.entries()
if not entries:
    st.info("There are no runs yet. Save some from Compare.")
    st.stop()
listing, opened = st.columns([1.7, 1], gap="medium")
with opened:
    labels = {
        name: f"{at}. {entry.facts['Method']} on {entry.facts.get('Data', name)}"
        for at, (name, entry) in enumerate(entries.items(), 1)
    }
    name = links.choice(st.selectbox, "run", "Open a run", labels, next(iter(labels)), label_visibility="collapsed")
    entry = entries[name]
    with st.container(horizontal=True):
        st.download_button(
            "Download", entry.content, name + checkpoint.SUFFIX, icon=":material/download:", on_click="ignore"
        )
        with st.popover("Delete", icon=":material/delete:", disabled=entry.delete is None, key=f"delete_{name}"):
            st.button("Delete it for good", type="primary", on_click=delete, args=(entry,))
    if "fault" in entry.facts:
        st.error(text.plain(entry.facts["fault"]))
    else:
        run = checkpoint.from_bytes(entry.content())
        try:
            draw(run)
        except InputError as error:
            st.info(text.plain(error))
        with st.expander("Settings and scores"):
            st.json({"scores": run.scores, "config": run.config.portable()})


def clicked() -> None:
    for row, _ in st.session_state["listing"].selection.cells:
        links.put(run=list(entries)[row])


rows = pd.DataFrame([{"Kept": one.place} | one.facts for one in entries.values()], range(1, len(entries) + 1))
percent = {name: st.column_config.NumberColumn(format="%.1f") for name in shelf.SCORES.values()}
listing.dataframe(
    rows.drop(columns=["fault", "order"], errors="ignore"),
    column_config=percent,
    height="content" if len(rows) < 16 else 540,
    placeholder="",
    key="listing",
    on_select=clicked,
    selection_mode="single-cell",
)
listing.caption("Click a row to open it. Weight is the constraint's. SD-HC+ and cell-wise are not from the paper.")
