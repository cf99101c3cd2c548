"""Who may do what. The host sits at the server's own machine; everyone else is a visitor."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

import streamlit as st

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.data.tables import limits
from sdhc.errors import InputError

ROLE_VARIABLE = "SDHC_ROLE"
VISITOR_RUNS = 300
VISITOR_SLOW_RUNS = 30
VISITOR_SECONDS = 300.0
VISITOR_UPLOAD_MB = 20


def from_this_machine(address: str | None, headers: Mapping[str, str]) -> bool:
    """A loopback connection (Streamlit gives it no address) that asked for localhost and passed no proxy."""
    proxied = any(name in headers for name in ("Forwarded", "X-Forwarded-For", "X-Real-Ip"))
    asked = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    return address is None and not proxied and asked in ("localhost", "127.0.0.1", "::1")


def is_host() -> bool:
    role = os.environ.get(ROLE_VARIABLE)
    return role == "host" if role else from_this_machine(st.context.ip_address, st.context.headers)


def host_only(action: str) -> None:
    if not is_host():
        raise InputError(f"Only the host can {action}. Install SD-HC on your own machine to do it there.")


def seconds() -> float:
    """How long one piece of this person's work may run."""
    return math.inf if is_host() else VISITOR_SECONDS


def upload_megabytes() -> int | None:
    """For `st.file_uploader(max_upload_size=...)`."""
    return None if is_host() else VISITOR_UPLOAD_MB


def table_limits() -> AbstractContextManager[None]:
    """Tables are read in the server's own process, so a visitor's may unpack to no more than they may upload."""
    return limits.divided_by(1 if is_host() else limits.MAX_BYTES // (VISITOR_UPLOAD_MB * 10**6))


def check_runs(configs: Sequence[RunConfig], quick: bool) -> None:
    """Refuse training that a visitor may not start."""
    most = VISITOR_RUNS if quick else VISITOR_SLOW_RUNS
    if len(configs) > most and not is_host():
        raise InputError(f"A visitor can train {most} such runs at once, not {len(configs)}. Ask for fewer seeds.")
    if any(config.schedule != "quick" for config in configs):
        host_only("train on the paper's long schedule")
    if any(config.data.source or DATASETS[config.data.name].needs_source for config in configs):
        host_only("train on files that are on the server")
