"""Clicks, reloads, cancelling, and the death of a worker or the server, all during training."""

import contextlib

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.serving import PATIENCE_MS, board, finished
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder
from sdhc.runs.request import Request

ENDLESS = "?methods=base&set=steps=30000"
BRIEF = "?methods=base&set=steps=4000"


def start_training(page):
    page.get_by_role("button", name="Train 1 run").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    expect(board(page)).to_have_attribute("data-fields", "1")


def test_training_survives_a_click_and_a_reload_and_can_be_cancelled(open_in_tab):
    page = open_in_tab(ENDLESS)
    start_training(page)
    expect(board(page)).to_have_attribute("data-finished", "false")
    page.get_by_role("tab", name="Cells").click()
    page.reload()
    expect(board(page)).to_have_attribute("data-fields", "1")
    page.get_by_role("button", name="Cancel").dblclick()
    expect(page.get_by_role("button", name="Train 1 run")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Train 1 run")).to_be_visible()


@pytest.mark.slow
def test_a_killed_worker_is_replaced_and_a_killed_server_loses_nothing(open_in_tab, server):
    page = open_in_tab(BRIEF)
    start_training(page)
    busiest = max(server.workers(), key=lambda worker: worker.cpu_percent(0.2))
    busiest.kill()
    finished(page)
    assert len(server.workers()) >= 2 and busiest not in server.workers()
    scores = board(page).locator(".value").all_inner_texts()
    saved = RunFolder(server.home / "data" / "runs").keep(store.find_run(Request().configs()[0]))
    content = saved.read_bytes()

    start_training(open_in_tab(ENDLESS))
    workers = server.workers()
    host_link = server.host_link
    server.process.kill()
    server.process.wait()
    wait_until_gone(workers)
    server.start()
    assert server.host_link == host_link
    expect(page.get_by_role("button", name="Train 1 run")).to_be_visible()
    finished(open_in_tab(BRIEF))
    assert board(page).locator(".value").all_inner_texts() == scores
    assert saved.read_bytes() == content


def wait_until_gone(workers):
    """Nothing may reap an orphan in a container, so a zombie counts as gone."""
    for _ in range(PATIENCE_MS // 100):
        _, workers = psutil.wait_procs(workers, 0.1)
        with contextlib.suppress(psutil.NoSuchProcess):
            if all(worker.status() == psutil.STATUS_ZOMBIE for worker in workers):
                return
    raise AssertionError("Workers outlived their server.")
