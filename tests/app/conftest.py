"""One server and one browser serve all the browser tests."""

import shutil
from urllib.parse import urlsplit

import pytest
from sdhc.runs.store import Store

from benchmarks import serving
from sdhc.runs.request import Request


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def browser():
    if serving.CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with serving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving.Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def context(browser):
    """Shared, so that the front end is fetched and compiled once. Each page is still a session of its own."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(serving.PATIENCE_MS)
        yield context


@pytest.fixture
def host_runs(server):
    """The host's saved runs. They and the trash start empty."""
    for name in ("runs", "trash"):
        shutil.rmtree(server.home / "data" / name, ignore_errors=True)
    yield Store(server.home / "data" / "runs")
    # A save retrains shipped seeds, and other tests expect the shipped scores to the last digit.
    cache = Store(server.home / "cache" / "runs")
    for config in Request(seeds=range(5)).configs():
        cache.remove(config.key)


@pytest.fixture
def visit(context, server):
    """Opens a path in a new session. The test fails if a page raises, or asks anything of another host."""
    pages, faults = [], []

    def watch(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.port != server.port:
            faults.append(request.url)

    def open_page(path="", visitor=False, wait=True, socket=None):
        pages.append(page := context.new_page())
        page.on("request", watch)
        if socket:
            page.route_web_socket("**/_stcore/stream", socket)
        page.goto(f"{server.visitor_url if visitor else server.url}/{path}")
        if wait:
            serving.settle(page)
        return page

    context.request.get(server.host_link, max_redirects=0)  # Gives the context the host's cookie.
    logged = server.log.stat().st_size
    yield open_page
    for page in pages:
        page.close()
    log = server.log.read_bytes()[logged:].decode()
    assert "Uncaught app" not in log, log
    assert not faults
