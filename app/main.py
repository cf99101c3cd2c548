"""The server: `streamlit run app/main.py`. It serves navigation.py, and lets the host in by a secret link."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from sdhc.openmp import limit_spin_waiting
from sdhc_ui.access import host_link, welcome

limit_spin_waiting()

app = st.App(
    Path(__file__).with_name("navigation.py"),
    middleware=[Middleware(host_link.SwapTokenForCookie)],
    lifespan=welcome.lifespan,
)
