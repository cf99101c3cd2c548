"""What runs for every page: the frame, the menu, and then the chosen page's script."""

from collections.abc import Callable

import streamlit as st

from sdhc.errors import InputError, memory_explained
from sdhc.paths import ASSETS
from sdhc.registry import load_plugins
from sdhc_ui import text
from sdhc_ui.controls import links
from sdhc_ui.pages import PAGES

STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding-inline: clamp(1rem, 2.2vw, 3rem); max-width: 100rem; }
[data-testid="stSidebarHeader"] { margin-bottom: 0; }
[data-testid="stSidebarUserContent"] { padding-bottom: 2rem; }
[data-testid="stCaptionContainer"] { opacity: 0.8; }
[class*="st-key-status_"] { min-height: 2.7rem; justify-content: center; }
[class*="st-key-status_"]:empty { min-height: 0; }
[class*="st-key-panels_"] { overflow: auto hidden; }
[class*="st-key-panels_"] > div { min-width: 52rem; }
[data-testid="stTabPanel"]:not(:has([data-testid="stElementContainer"])) { padding: 0; }
[data-testid="stExpandSidebarButton"] { width: auto; }
[data-testid="stExpandSidebarButton"]::after { content: "Menu"; padding-inline: 0.2rem 0.4rem; }
h1 { padding-block: 0 0.25rem !important; }
</style>"""


def show_page(run_script: Callable[[], None]) -> None:
    load_plugins()
    # These bring in torch, which takes seconds the first time. The frame and the menu are on screen by now.
    from sdhc.gpu import unused_gpu_notice
    from sdhc_ui.access import permissions
    from sdhc_ui.background import slots
    from sdhc_ui.saving import save_button

    slots.queue()  # Starts the workers, so that they are warm by the first click.
    save_button.announce_finished()
    gpu_notice = unused_gpu_notice() if permissions.is_host() else None
    if gpu_notice:
        st.sidebar.expander("Training on the CPU", icon=":material/warning:").markdown(gpu_notice)
    with permissions.table_limits(), memory_explained():
        run_script()


st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=270)
st.logo(str(ASSETS / "logo.svg"), size="large")
st.html(STYLE)

scripts = [st.Page(page.script, title=page.title, default=page is PAGES[0]) for page in PAGES]
chosen = st.navigation(scripts, position="top")
st.set_page_config(page_title=f"{chosen.title} · SD-HC")
links.follow(next(page for page in PAGES if page.title == chosen.title))
try:
    show_page(chosen.run)
except InputError as error:
    st.error(text.plain(error))
