"""The sidebar that Compare, Modes and Robustness share. It turns the link into a `Request`."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from sdhc.cli.options import pairs
from sdhc.config import MAX_MODES, Probabilities
from sdhc.data import DATASETS
from sdhc.data.coloured import hidden_share
from sdhc.data.correlation import Correlation
from sdhc.data.dataset import DataSpec
from sdhc.data.sources import DOWNLOAD
from sdhc.data.tables.dataset import TABLE
from sdhc.discovery import DISCOVERIES
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.plots.sweeps import discovery_label
from sdhc.progress import OnProgress, Progress
from sdhc.runs.request import Request, applies
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background import work
from sdhc_ui.controls import links
from sdhc_ui.page_runs import AXES, MODES_METHOD, most_cor_h

MAX_SEEDS = 10
HOST_ONLY = ("source", "set", "schedule")


def sidebar(seeds: int = 1, varied: Collection[str] = (), finder: bool = False) -> tuple[Request, str]:
    """The request and the device. Settings that the page varies itself are left out.

    With `finder`, the request has one method, which discovers modes.
    """
    if not permissions.is_host():
        for name in filter(links.get, HOST_ONLY):
            links.reject(name, f"only the host can set it. {permissions.how_to_be_host()}")
    with st.sidebar:
        labels = {name: spec.label for name, spec in DATASETS.items() if spec is not TABLE}
        data = links.choice(st.selectbox, "data", "Data set", labels, Request().data, resets=(*links.DATA, "methods"))
        spec = DATASETS[data]
        chosen = dict[str, Any](data=data)
        if spec.needs_source:
            chosen["source"] = _source()
        chosen |= _data(data, spec, varied)
        if "modes" not in varied:
            counts = {str(count): str(count) for count in AXES["modes"].values(spec)}
            about = f"N_m, from 1 to {MAX_MODES}. With auto, discovery chooses it from the training rows."
            count = links.choice(st.select_slider, "modes", AXES["modes"].label, counts, str(spec.modes), help=about)
            chosen["modes"] = None if count == str(spec.modes) else count
        chosen["methods"] = [_finder()] if finder else _methods(data, spec)
        runs = links.number(st.slider, "seeds", "Seeds", 1, MAX_SEEDS, seeds, help="Each has its own data and weights.")
        with st.expander("Advanced"):
            more, device = _advanced(spec, varied)
            first = links.number(st.number_input, "seed", "First seed", 0, 10**6, 0)
    for name, usable in (("sigma", spec.sigma is not None), ("cor_h", spec.correlation), ("table", spec.correlation)):
        if links.get(name) is not None and not usable:
            links.reject(name, f"{spec.label} has no such setting")
    return _with_files(Request(**chosen, **more, seeds=tuple(range(first, first + runs)))), device


def _data(data: str, spec: DataSpec, varied: Collection[str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if correlation := spec.correlation:
        table = links.read("table", None, lambda written: _table(data, correlation, written))
        if table and links.get("cor_h"):
            links.reject("cor_h", "the link has a table too")
        if "cor_h" not in varied:
            most = most_cor_h(correlation)
            usual, now = (min(round(correlation.hidden(one or correlation.table()), 2), most) for one in (None, table))
            about = (
                "How much a row's mode tells about its nuisance, beyond what its class tells: I(m; a2 | a1) in nats."
            )
            arguments = "cor_h", AXES["cor_h"].label, 0.0, most, usual, now
            cor_h = links.number(st.slider, *arguments, step=0.01, help=about, resets=["table"])
            chosen = {"table": table, "cor_h": None if links.get("cor_h") is None else cor_h}
    if spec.sigma is not None and "sigma" not in varied:
        sigma = links.number(
            st.slider, "sigma", AXES["sigma"].label, 0.0, float(spec.max_sigma), float(spec.sigma), step=0.05
        )
        chosen["sigma"] = None if sigma == spec.sigma else sigma
        if spec.kind == "digits":
            st.caption(f"This hides {hidden_share(sigma):.0%} of each image.")
    return chosen


def _table(data: str, correlation: Correlation, written: str) -> Probabilities:
    return correlation.checked(Request(data=data, table=written).table or ())


def _methods(data: str, spec: DataSpec) -> list[str] | None:
    usual = list(Request(data=data).chosen_methods)
    labels = {name: method.label for name, method in METHODS.items() if applies(name, spec)}
    about = "\n".join(
        f"- **{text.plain(label)}**: {text.plain(METHODS[name].summary)}" for name, label in labels.items()
    )
    chosen = links.several(
        st.multiselect, "methods", "Methods", labels, usual, help=about, placeholder="The usual ones"
    )
    return None if chosen == usual else chosen or None


def _finder() -> str:
    labels = {name: one.label for name, one in METHODS.items() if one.modes == "discovered" and not one.discovery}
    return links.choice(st.selectbox, "method", "Method", labels, MODES_METHOD)


def _source() -> str | None:
    if not permissions.is_host():
        return None
    about = f"A folder of the official files on this machine, or the word {DOWNLOAD}."
    return links.words("source", "Source", help=about, placeholder=f"A folder, or {DOWNLOAD}") or None


def _advanced(spec: DataSpec, varied: Collection[str]) -> tuple[dict[str, Any], str]:
    chosen: dict[str, Any] = {"options": {}}
    if "discovery" not in varied:
        labels = {name: discovery_label(name) for name in DISCOVERIES}
        about = "How modes are found. The paper's is k-means on BASE."
        discovery = links.choice(st.selectbox, "discovery", "Discovery", labels, spec.discovery, help=about)
        chosen["discovery"] = None if discovery == spec.discovery else discovery
    if AXES["mode_labels"].values(spec) and "mode_labels" not in varied:
        label = "Share of true mode labels (τ)"
        chosen["mode_labels"] = links.number(st.slider, "mode_labels", label, 0.0, 1.0, 0.0, step=0.01)
    if permissions.is_host():
        schedules = {"quick": "Quick", "paper": "The paper's (slow)"}
        chosen["schedule"] = links.choice(st.selectbox, "schedule", "Schedule", schedules, "quick")
    if "mode_weight" not in varied:
        usual = float(getattr(spec, chosen.get("schedule", "quick")).mode_weight)
        weight = links.number(
            st.slider, "mode_weight", AXES["mode_weight"].label, 0.0, max(usual, 2.0), usual, step=0.05
        )
        chosen["options"] |= {} if weight == usual else {"mode_weight": weight}
    if permissions.is_host():
        if spec.fingerprint and not spec.needs_source:
            chosen["source"] = _source()
        example = ", ".join(
            f"{name}={value}" for name, value in (spec.options or {"strength": 3, "steps": 800}).items()
        )
        written = links.words("set", "Other settings", placeholder=example, help="As for the command's `--set`.")
        chosen["options"] |= pairs([pair.strip() for pair in written.split(",") if pair.strip()])
    device = links.choice(
        st.selectbox, "device", "Device", {name: name for name in ("auto", "cpu", "cuda", "mps")}, "auto"
    )
    return chosen, device


def _with_files(request: Request) -> Request:
    """Stops the page until the data's files are at hand. A link alone never starts a download."""
    spec = request.spec
    if spec.needs_source and request.source is None:
        st.markdown(text.plain(spec.summary))
        permissions.host_only(f"open {spec.label}, which is read from files on the server")
        st.info("This data set is not shipped. Name its folder under Source, in the sidebar.", icon=":material/folder:")
        st.stop()
    if request.source == DOWNLOAD:
        button = "Download the files, or check them"
        if not work.call("source", fetch, request, key=request.data, button=button):
            st.stop()
    try:
        with st.spinner("Reading the files"):
            request.data_config()
    except OSError as error:
        raise InputError(f"Could not read {error.filename}: {error.strerror}. Check the source.") from error
    return request


def fetch(on_progress: OnProgress, request: Request) -> bool:
    on_progress(Progress(0.1, "Downloading"))
    request.data_config()
    return True
