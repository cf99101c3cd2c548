"""Who may do what. The host has opened the secret link that the server prints; everyone else is a visitor."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.readers import limits
from sdhc_ui.access import host_link

VISITOR_RUNS = 300
VISITOR_SLOW_RUNS = 30
VISITOR_SECONDS = 300.0
VISITOR_UPLOAD_MB = 20


def is_host() -> bool:
    return host_link.is_host(st.context.cookies)


def how_to_be_host() -> str:
    """The last sentence of any message that tells a visitor of a limit."""
    if host_link.forced_role():
        return f"If you started this app, start it again without {host_link.ROLE_VARIABLE} to be its host."
    return "If you started this app, open the host link that it printed in the terminal."


def host_only(action: str) -> None:
    if not is_host():
        raise InputError(
            f"Only the host can {action}. {how_to_be_host()} Otherwise, install SD-HC on your own machine."
        )


def time_limit() -> float:
    """How many seconds one item of this person's work may run."""
    return math.inf if is_host() else VISITOR_SECONDS


def upload_megabytes() -> int | None:
    """For `st.file_uploader(max_upload_size=...)`."""
    return None if is_host() else VISITOR_UPLOAD_MB


@contextmanager
def table_limits() -> Iterator[None]:
    """Tables are read in the server's own process, so a visitor's may unpack to no more than they may upload."""
    if is_host():
        yield
        return
    try:
        with limits.divided_by(limits.MAX_BYTES // (VISITOR_UPLOAD_MB * 10**6)):
            yield
    except limits.TooLargeError as error:
        raise InputError(f"{error} {how_to_be_host()}") from error


def check_runs(configs: Sequence[RunConfig], quick: bool) -> None:
    """Refuse training that a visitor may not start."""
    max_runs = VISITOR_RUNS if quick else VISITOR_SLOW_RUNS
    if len(configs) > max_runs and not is_host():
        raise InputError(
            f"A visitor can train {max_runs} such runs at once, not {len(configs)}. Ask for fewer seeds. "
            f"{how_to_be_host()}"
        )
    if any(config.schedule != "quick" for config in configs):
        host_only("train on the paper's long schedule")
    if any(config.data.source or DATASETS[config.data.name].needs_source for config in configs):
        host_only("train on files that are on the server")
