"""What the Sensors and Photos pages share: the source box, the study behind them, and the table against BASE."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from sdhc.discovery import DISCOVERIES
from sdhc.errors import InputError
from sdhc.evaluation.significance import LEVEL
from sdhc.methods import METHODS
from sdhc.reproduction.dataset_study import DatasetStudy
from sdhc.reproduction.scores import published
from sdhc.runs.request import Request
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background import work
from sdhc_ui.controls import links


def source(label: str, hint: str) -> str | None:
    """The folder that the host named. A visitor gets no box, and a link's folder is ignored."""
    if not permissions.is_host():
        st.caption(f"Only the host can train on these data sets. {permissions.how_to_be_host()}")
        return None
    return links.words("folder", label, help=hint, placeholder="Path of a folder").strip('"') or None


def study(slot: str, function: Callable[..., DatasetStudy], request: Request, button: str) -> Any:
    """The study on the host's own files, once it is done. A fault is shown, and leaves the rest of the page up."""
    if request.source is None:
        return None
    try:
        # Looking at a source named "download" would fetch it, which must wait for the click.
        files = request.source if request.source == "download" else request.data_config().fingerprint
    except InputError as error:
        st.error(text.plain(error))
        return None
    return work.call(slot, function, request, key=f"{request.model_dump_json()} {files}", button=button)


def provenance(shown: DatasetStudy, own: bool, *details: str) -> None:
    """Where the figures come from, and any runs that failed."""
    configs = [config for config, _ in shown.scores]
    seeds = list(dict.fromkeys(str(config.seed) for config in configs))
    found = dict.fromkeys(DISCOVERIES[config.discovery].label.lower() for config in configs if config.discovery)
    parts = [f"{configs[0].schedule} schedule", f"seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}", *details]
    parts.append("best validation step" if configs[0].recipe.early_stopping else "last step of training")
    parts += [f"{name} mode discovery" for name in found]
    st.caption(f"{'Trained on your files' if own else 'Shipped results'}: {'; '.join(parts)}.")
    for failure in shown.failures:
        st.warning(text.plain(failure))


def gains(shown: DatasetStudy, score: str, heading: str, printed_for: str | None) -> None:
    """Each method's score and its paired difference from BASE, beside the paper's Table 1 for a data set."""
    rows = []
    for method, row in shown.against_base(score).iterrows():
        label = METHODS[method].label
        paper = published().get(("table-1", str(printed_for), label, score))
        gain = "" if math.isnan(row["gain"]) else _spread(f"{row['gain']:+.1f}", row["gain_std"])
        rows.append(
            {
                "Method": label,
                heading: _spread(f"{row['mean']:.1f}", row["std"]),
                "Against BASE": gain + r"\*" * bool(row["p"] < LEVEL),
                **({"Paper": f":gray[{100 * paper[0]:.1f}]" if paper else ""} if printed_for else {}),
            }
        )
    st.table(pd.DataFrame(rows), border="horizontal", hide_index=True)
    st.caption(
        f"Percent, ± one standard deviation. A star marks a paired difference with p below {LEVEL}. "
        "SD-HC+ and cell-wise discovery are not from the paper."
    )


def _spread(mean: str, spread: float) -> str:
    return mean if math.isnan(spread) else f"{mean}\u00a0±\u00a0{spread:.1f}"
