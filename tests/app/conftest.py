"""Three ways to open a page, the cheapest first: `headless`, `open_in_tab` and `visit`.

Loading Streamlit's front end takes a browser seconds, so only tests of a new session or a reload get a tab of their
own, and only tests of what a browser does get one at all.
"""

import os
import shutil
from urllib.parse import urlsplit

import diskcache
import pytest

from benchmarks import serving
from sdhc import cache
from sdhc.execution.run_folder import RunFolder
from tests.app.headless import HeadlessPage


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture
def headless(monkeypatch):
    """Opens a path in a new session of this process, with no server and no browser."""

    def open_page(path="", visitor=False):
        monkeypatch.setenv("SDHC_ROLE", "visitor" if visitor else "host")
        return HeadlessPage(path)

    return open_page


@pytest.fixture(scope="session")
def browser():
    if serving.CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    # Emulating a GPU costs more than all the rest of drawing a page.
    with serving.chromium("--disable-gpu", "--disable-software-rasterizer") as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving.Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def context(browser, server):
    """The host's browser. Each of its tabs is a session of its own."""
    with browser.new_context(viewport={"width": 1280, "height": 720}, reduced_motion="reduce") as context:
        context.set_default_timeout(serving.PATIENCE_MS)
        context.request.get(server.host_link, max_redirects=0)  # Gives the context the host's cookie.
        yield context


@pytest.fixture
def no_faults(context, server):
    """The test fails if a page raises, or asks anything of another host."""
    foreign_requests = []

    def watch(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.port != server.port:
            foreign_requests.append(request.url)

    context.on("request", watch)
    logged_before = server.log.stat().st_size
    yield
    context.remove_listener("request", watch)
    log = server.log.read_bytes()[logged_before:].decode()
    assert "Uncaught app" not in log, log
    assert not foreign_requests


@pytest.fixture(scope="session")
def shared_tab(context, server):
    page = context.new_page()
    page.goto(f"{server.url}/lesson")
    return page


@pytest.fixture
def open_in_tab(shared_tab, no_faults):
    """Opens a path in the host's one long-lived tab."""

    def open_page(path=""):
        shared_tab.bring_to_front()
        serving.go_without_loading(shared_tab, path)
        return shared_tab

    return open_page


@pytest.fixture
def visit(context, server, no_faults):
    """Opens a path in a new tab."""
    pages = []

    def open_page(path="", visitor=False):
        page = context.new_page()
        pages.append(page)
        page.goto(f"{server.visitor_url if visitor else server.url}/{path}")
        serving.settle(page)
        return page

    yield open_page
    for page in pages:
        page.close()


@pytest.fixture
def host_runs(server):
    """The host's saved runs. They and the trash start empty."""
    for name in ("runs", "trash"):
        shutil.rmtree(server.home / "data" / name, ignore_errors=True)
    yield RunFolder(server.home / "data" / "runs")
    # A save retrains shipped seeds, and other tests expect the shipped scores to the last digit.
    with diskcache.Cache(server.home / cache.folder().relative_to(os.environ["SDHC_HOME"])) as cached:
        cached.clear()
