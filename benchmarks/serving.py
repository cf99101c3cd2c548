"""A real server on loopback and a real browser, for the benchmarks, the browser tests and the README's pictures."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from sdhc.paths import APP

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
PATIENCE_MS = 120_000
POLL_MS = 20


class Server:
    """The app on a free loopback port, with its runs, caches and log in `home`."""

    def __init__(self, home: Path, **environment: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.home = home
        self.environment = environment
        self.launcher = ["streamlit", "run", str(APP)]
        self.flags = [f"--server.port={self.port}", "--server.headless=true"]
        self.log = home / "server.log"
        self.url = f"http://localhost:{self.port}"
        self.visitor_url = f"http://visitor.localhost:{self.port}"
        """Chromium takes this name to loopback too, and does not send it the host's cookie."""

    def start(self) -> None:
        """Wait for the first link that the server prints. A browser that opens `host_link` is the host at `url`."""
        command = [sys.executable, "-m", *self.launcher, *self.flags]
        environment = os.environ | {"SDHC_HOME": str(self.home)} | self.environment
        with self.log.open("ab") as log:
            logged_before = log.tell()
            self.process = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while self.process.poll() is None and time.monotonic() < deadline:
            printed = re.search(rb"(?:Host link|Link): (\S+)\s", self.log.read_bytes()[logged_before:])
            if printed:
                self.host_link = printed[1].decode()
                return
            time.sleep(0.1)
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def workers(self) -> list[psutil.Process]:
        found = []
        for child in self.process.children():
            with contextlib.suppress(psutil.Error):
                if "--process-name" in child.cmdline():
                    found.append(child)
        return found

    def stop(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            workers = self.workers()
            self.process.kill()
            self.process.wait()
            for worker in workers:
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.kill()

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@contextlib.contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE_MS)
    arguments = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server", *flags]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM, args=arguments) as browser,
    ):
        yield browser


def settle(page: Page) -> None:
    """Wait until the page has run, no work of its own is under way, and nothing on it is still loading."""
    page.wait_for_function(
        """() => document.querySelector('[data-test-script-state="notRunning"] h1')
            && !document.querySelector('[class*="st-key-progress_"], [data-testid="stSkeleton"]')""",
        polling=POLL_MS,
        timeout=PATIENCE_MS,
    )


def go_without_loading(page: Page, path: str) -> None:
    """Open a link as Back or Forward would, which keeps the session and spares loading the front end again."""
    page.locator('[data-test-script-state="notRunning"] h1').wait_for(timeout=PATIENCE_MS)
    page.evaluate(
        """path => new Promise(resolve => {
            const app = document.querySelector("[data-test-script-state]");
            new MutationObserver(resolve).observe(app, {attributeFilter: ["data-test-script-state"]});
            setTimeout(resolve, 10000);
            history.pushState({}, "", path);
            dispatchEvent(new PopStateEvent("popstate"));
        }).then(() => {})""",
        f"/{path}",
    )
    settle(page)


def link(page: Page) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(page.url).query))


def slider(page: Page, label: str) -> Locator:
    return page.get_by_role("slider", name=label)


def board(page: Page, name: str = "compare") -> Locator:
    """The canvas component. Its `data-identity`, `data-fields` and `data-finished` say what it shows."""
    return page.locator(f".st-key-board_{name} .board")


def finished(page: Page, unlike: str | None = None) -> str:
    """Wait for Compare to show a finished comparison other than that one, and give its identity."""
    shown = board(page).and_(page.locator(f'[data-finished="true"]:not([data-identity="{unlike}"])'))
    shown.wait_for(timeout=PATIENCE_MS)
    return shown.get_attribute("data-identity") or ""
