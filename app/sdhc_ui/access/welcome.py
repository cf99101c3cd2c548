"""What happens as the server starts: it prints its links, and opens the host's in the browser."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import ip_address

import psutil
import streamlit as st

from sdhc_ui.access import host_link

EVERY_INTERFACE = ("", "0.0.0.0", "::")


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """The port is bound by now, so the links have the real one even if Streamlit had to look for a free one."""
    print(message(), flush=True)
    if not st.get_option("server.headless"):
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(launch_link(),), daemon=True).start()
    yield
    _exit_quietly_on_ctrl_c()


def _exit_quietly_on_ctrl_c() -> None:
    """After a clean shutdown uvicorn raises SIGINT again, which Streamlit's command reports as "Aborted!"."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def message() -> str:
    role = host_link.forced_role()
    if role:
        setting = f"{host_link.ROLE_VARIABLE}={os.environ[host_link.ROLE_VARIABLE]}"
        everyones_role = "the host" if role == "host" else "a visitor"
        lines = [f"SD-HC is running. {setting} makes everyone {everyones_role}.", ""]
        lines += [f"Link: {_url(name)}" for name in _shared_names()]
    else:
        lines = ["SD-HC is running. Open the host link yourself, and keep it secret.", ""]
        lines.append(f"Host link: {launch_link()}")
        lines += [f"Visitor link: {_url(name)}" for name in _shared_names()]
    return "\n".join(["", *(f"  {line}".rstrip() for line in lines), ""])


def launch_link() -> str:
    """The link for whoever started the app."""
    url = _url(_local_name())
    return url if host_link.forced_role() else f"{url}?{host_link.PARAMETER}={host_link.token()}"


def _listening_address() -> str:
    return st.get_option("server.address") or ""


def _local_name() -> str:
    """A cookie holds for one name only, and the documentation's links all say localhost."""
    if _listening_address() in (*EVERY_INTERFACE, "127.0.0.1"):
        return "localhost"
    return _listening_address()


def _shared_names() -> list[str]:
    """The names by which other people reach this server."""
    public_name = st.get_option("browser.serverAddress")
    if public_name != "localhost":
        return [public_name]
    if _listening_address() not in EVERY_INTERFACE:
        return [_local_name()]
    return _network_addresses() or [_local_name()]


def _network_addresses() -> list[str]:
    """This machine's IPv4 addresses that other machines can reach."""
    entries = [entry for interface in psutil.net_if_addrs().values() for entry in interface]
    addresses = [ip_address(entry.address) for entry in entries if entry.family == socket.AF_INET]
    return [str(address) for address in addresses if not address.is_loopback and not address.is_link_local]


def _url(name: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host = f"[{name}]" if ":" in name else name
    base_path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{st.get_option('server.port')}/{base_path}".rstrip("/") + "/"
