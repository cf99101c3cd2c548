"""What the Sensors and Photos pages share: the source box, the study behind them, and the table against BASE."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from sdhc.data.sources import DOWNLOAD
from sdhc.discovery import DISCOVERIES
from sdhc.errors import InputError
from sdhc.evaluation.significance import LEVEL
from sdhc.methods import METHODS
from sdhc.reproduction.dataset_study import DatasetStudy
from sdhc.reproduction.published import published
from sdhc.runs.request import Request
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background import slots
from sdhc_ui.controls import links


def choose_folder(label: str, hint: str) -> str | None:
    """The folder that the host named. A visitor gets no box, and a link's folder is ignored."""
    if not permissions.is_host():
        st.caption(f"Only the host can train on these data sets. {permissions.how_to_be_host()}")
        return None
    return links.text_input("folder", label, help=hint, placeholder="Path of a folder").strip('"') or None


def study_of_folder(slot: str, function: Callable[..., DatasetStudy], request: Request, button: str) -> Any:
    """The study on the host's own files, once it is done. A fault is shown, and leaves the rest of the page up."""
    if request.source is None:
        return None
    try:
        # Looking at a source named "download" would fetch it, which must wait for the click.
        files = request.source if request.source == DOWNLOAD else request.data_config().fingerprint
    except InputError as error:
        st.error(text.plain(error))
        return None
    return slots.call(slot, function, request, key=f"{request.model_dump_json()} {files}", button=button)


def show_provenance(study: DatasetStudy, is_shipped: bool, *details: str) -> None:
    """Where the figures come from, and any runs that failed."""
    configs = [config for config, _ in study.scores]
    seeds = list(dict.fromkeys(str(config.seed) for config in configs))
    seed_noun = "seed" if len(seeds) == 1 else "seeds"
    discoveries = dict.fromkeys(DISCOVERIES[config.discovery].label.lower() for config in configs if config.discovery)
    parts = [
        f"{configs[0].schedule} schedule",
        f"{seed_noun} {', '.join(seeds)}",
        *details,
        "best validation step" if configs[0].recipe.early_stopping else "last step of training",
        *(f"{name} mode discovery" for name in discoveries),
    ]
    origin = "Shipped results" if is_shipped else "Trained on your files"
    st.caption(f"{origin}: {'; '.join(parts)}.")
    for failure in study.failures:
        st.warning(text.plain(failure))


def show_gains(study: DatasetStudy, score: str, heading: str, data_in_paper: str | None) -> None:
    """Each method's score and its paired difference from BASE, beside the paper's Table 1 for a data set."""
    rows = []
    for method, summary in study.against_base(score).iterrows():
        label = METHODS[method].label
        row = {
            "Method": label,
            heading: _with_spread(f"{summary['mean']:.1f}", summary["std"]),
            "Against BASE": _gain(summary),
        }
        if data_in_paper:
            row["Paper"] = _published_mean(data_in_paper, label, score)
        rows.append(row)
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True)
    st.caption(
        f"Percent, ± one standard deviation. A star marks a paired difference with p below {LEVEL}. "
        "SD-HC+ and cell-wise discovery are not from the paper."
    )


def _gain(summary: pd.Series) -> str:
    if math.isnan(summary["gain"]):
        return ""
    star = r"\*" if summary["p"] < LEVEL else ""
    return _with_spread(f"{summary['gain']:+.1f}", summary["gain_std"]) + star


def _published_mean(data: str, method_label: str, score: str) -> str:
    printed = published().get(("table-1", data, method_label, score))
    if printed is None:
        return ""
    mean, _spread = printed
    return f":gray[{100 * mean:.1f}]"


def _with_spread(mean: str, spread: float) -> str:
    return mean if math.isnan(spread) else f"{mean}\u00a0±\u00a0{spread:.1f}"
