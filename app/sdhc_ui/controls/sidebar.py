"""The sidebar that Compare, Modes and Robustness share. It turns the link into a `Request`."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from sdhc.cli.options import parse_assignments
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
from sdhc_ui.background import slots
from sdhc_ui.controls import links
from sdhc_ui.page_data.sweeps import AXES, MODES_METHOD, max_cor_h

MAX_SEEDS = 10
HOST_ONLY = ("source", "set", "schedule")
SCHEDULES = {"quick": "Quick", "paper": "The paper's (slow)"}
DEVICES = {name: name for name in ("auto", "cpu", "cuda", "mps")}

Settings = dict[str, Any]
"""Fields of a `Request`. None stands for the data set's default."""


def show(default_seeds: int = 1, varied: Collection[str] = (), one_method: bool = False) -> tuple[Request, str]:
    """The request and the device.

    Args:
        varied: Settings that the page varies itself, which are left out.
        one_method: Whether to offer one method that discovers modes, in place of any several.
    """
    _reject_host_only_settings()
    with st.sidebar:
        data = _data_set()
        spec = DATASETS[data]
        settings = _data_settings(data, spec, varied)
        if "modes" not in varied:
            settings["modes"] = _mode_count(spec)
        settings["methods"] = [_discovering_method()] if one_method else _methods(data, spec)
        seed_help = "Each has its own data and weights."
        seed_count = links.number(st.slider, "seeds", "Seeds", 1, MAX_SEEDS, default_seeds, help=seed_help)
        with st.expander("Advanced"):
            settings |= _advanced_settings(spec, varied)
            device = links.choice(st.selectbox, "device", "Device", DEVICES, "auto")
            first_seed = links.number(st.number_input, "seed", "First seed", 0, 10**6, 0)
    _reject_settings_lacked_by(spec)
    request = Request(data=data, seeds=tuple(range(first_seed, first_seed + seed_count)), **settings)
    _wait_for_files(request)
    return request, device


def default_cor_h(correlation: Correlation, table: Probabilities | None = None) -> float:
    """The hidden correlation of a table, or of the default one, as a slider can show it."""
    cor_h = correlation.hidden(table or correlation.table())
    return min(round(cor_h, 2), max_cor_h(correlation))


def _reject_host_only_settings() -> None:
    if permissions.is_host():
        return
    for name in HOST_ONLY:
        if links.get(name):
            links.reject(name, f"only the host can set it. {permissions.how_to_be_host()}")


def _reject_settings_lacked_by(spec: DataSpec) -> None:
    lacked = []
    if spec.sigma is None:
        lacked.append("sigma")
    if spec.correlation is None:
        lacked += ["cor_h", "table"]
    for name in lacked:
        if links.get(name) is not None:
            links.reject(name, f"{spec.label} has no such setting")


def _data_set() -> str:
    labels = {name: spec.label for name, spec in DATASETS.items() if spec is not TABLE}
    resets = (*links.DATA_SETTINGS, "methods")
    return links.choice(st.selectbox, "data", "Data set", labels, Request().data, resets=resets)


def _data_settings(data: str, spec: DataSpec, varied: Collection[str]) -> Settings:
    settings: Settings = {}
    if spec.needs_source:
        settings["source"] = _source()
    if spec.correlation:
        table = _table_in_link(data, spec.correlation)
        if "cor_h" not in varied:
            settings["table"] = table
            settings["cor_h"] = _cor_h(spec.correlation, table)
    if spec.sigma is not None and "sigma" not in varied:
        label = AXES["sigma"].label
        sigma = links.number(st.slider, "sigma", label, 0.0, float(spec.max_sigma), float(spec.sigma), step=0.05)
        settings["sigma"] = None if sigma == spec.sigma else sigma
        if spec.kind == "digits":
            st.caption(f"This hides {hidden_share(sigma):.0%} of each image.")
    return settings


def _table_in_link(data: str, correlation: Correlation) -> Probabilities | None:
    def parse(written: str) -> Probabilities:
        return correlation.checked(Request(data=data, table=written).table or ())

    table = links.read("table", None, parse)
    if table and links.get("cor_h"):
        links.reject("cor_h", "the link has a table too")
    return table


def _cor_h(correlation: Correlation, table: Probabilities | None) -> float | None:
    cor_h = links.number(
        st.slider,
        "cor_h",
        AXES["cor_h"].label,
        low=0.0,
        high=max_cor_h(correlation),
        default=default_cor_h(correlation),
        implied=default_cor_h(correlation, table),
        step=0.01,
        help="How much a row's mode tells about its nuisance, beyond what its class tells: I(m; a2 | a1) in nats.",
        resets=["table"],
    )
    return None if links.get("cor_h") is None else cor_h


def _mode_count(spec: DataSpec) -> str | None:
    counts = {str(count): str(count) for count in AXES["modes"].values(spec)}
    tooltip = f"N_m, from 1 to {MAX_MODES}. With auto, discovery chooses it from the training rows."
    count = links.choice(st.select_slider, "modes", AXES["modes"].label, counts, str(spec.modes), help=tooltip)
    return None if count == str(spec.modes) else count


def _methods(data: str, spec: DataSpec) -> list[str] | None:
    defaults = list(Request(data=data).chosen_methods)
    methods = {name: method for name, method in METHODS.items() if applies(name, spec)}
    labels = {name: method.label for name, method in methods.items()}
    tooltip = "\n".join(
        f"- **{text.plain(method.label)}**: {text.plain(method.summary)}" for method in methods.values()
    )
    chosen = links.several(
        st.multiselect, "methods", "Methods", labels, defaults, help=tooltip, placeholder="The usual ones"
    )
    return None if chosen in ([], defaults) else chosen


def _discovering_method() -> str:
    labels = {
        name: method.label for name, method in METHODS.items() if method.modes == "discovered" and not method.discovery
    }
    return links.choice(st.selectbox, "method", "Method", labels, MODES_METHOD)


def _source() -> str | None:
    if not permissions.is_host():
        return None
    tooltip = f"A folder of the official files on this machine, or the word {DOWNLOAD}."
    return links.text_input("source", "Source", help=tooltip, placeholder=f"A folder, or {DOWNLOAD}") or None


def _advanced_settings(spec: DataSpec, varied: Collection[str]) -> Settings:
    settings: Settings = {"options": {}}
    if "discovery" not in varied:
        settings["discovery"] = _discovery(spec)
    if AXES["mode_labels"].values(spec) and "mode_labels" not in varied:
        label = "Share of true mode labels (τ)"
        settings["mode_labels"] = links.number(st.slider, "mode_labels", label, 0.0, 1.0, 0.0, step=0.01)
    if permissions.is_host():
        settings["schedule"] = links.choice(st.selectbox, "schedule", "Schedule", SCHEDULES, "quick")
    if "mode_weight" not in varied:
        settings["options"] |= _mode_weight_option(spec, settings.get("schedule", "quick"))
    if permissions.is_host():
        if spec.fingerprint and not spec.needs_source:
            settings["source"] = _source()
        settings["options"] |= _typed_options(spec)
    return settings


def _discovery(spec: DataSpec) -> str | None:
    labels = {name: discovery_label(name) for name in DISCOVERIES}
    tooltip = "How modes are found. The paper's is k-means on BASE."
    discovery = links.choice(st.selectbox, "discovery", "Discovery", labels, spec.discovery, help=tooltip)
    return None if discovery == spec.discovery else discovery


def _mode_weight_option(spec: DataSpec, schedule: str) -> dict[str, float]:
    recipe = spec.quick if schedule == "quick" else spec.paper
    default = float(recipe.mode_weight)
    label = AXES["mode_weight"].label
    weight = links.number(st.slider, "mode_weight", label, 0.0, max(default, 2.0), default, step=0.05)
    return {} if weight == default else {"mode_weight": weight}


def _typed_options(spec: DataSpec) -> dict[str, Any]:
    examples = spec.options or {"strength": 3, "steps": 800}
    placeholder = ", ".join(f"{name}={value}" for name, value in examples.items())
    written = links.text_input("set", "Other settings", placeholder=placeholder, help="As for the command's `--set`.")
    return parse_assignments([pair.strip() for pair in written.split(",") if pair.strip()])


def _wait_for_files(request: Request) -> None:
    """Stops the page until the data's files are at hand. A link alone never starts a download."""
    spec = request.spec
    if spec.needs_source and request.source is None:
        st.markdown(text.plain(spec.summary))
        permissions.host_only(f"open {spec.label}, which is read from files on the server")
        st.info("This data set is not shipped. Name its folder under Source, in the sidebar.", icon=":material/folder:")
        st.stop()
    if request.source == DOWNLOAD:
        button = "Download the files, or check them"
        if not slots.call("source", download_files, request, key=request.data, button=button):
            st.stop()
    try:
        with st.spinner("Reading the files"):
            request.data_config()
    except OSError as error:
        raise InputError(f"Could not read {error.filename}: {error.strerror}. Check the source.") from error


def download_files(on_progress: OnProgress, request: Request) -> bool:
    on_progress(Progress(0.1, "Downloading"))
    request.data_config()
    return True
