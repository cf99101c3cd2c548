"""Clicks, reloads, cancelling, and the death of a worker or the server, all during training."""

import contextlib

import psutil
from playwright.sync_api import expect

from benchmarks.serving import PATIENCE_MS, board, finished
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder
from sdhc.runs.request import Request


def start(visit, link):
    page = visit(link)
    page.get_by_role("button", name="Train 1 run").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    return page


def test_training_survives_a_click_and_a_reload_and_can_be_cancelled(visit):
    page = start(visit, "?methods=base&set=steps=100000")
    expect(board(page)).to_have_attribute("data-fields", "1")
    expect(board(page)).to_have_attribute("data-finished", "false")
    page.get_by_role("tab", name="Cells").click()
    page.reload()
    expect(board(page)).to_have_attribute("data-fields", "1")
    page.get_by_role("button", name="Cancel").dblclick()
    expect(page.get_by_role("button", name="Train 1 run")).to_be_visible()
    expect(visit("?methods=base&set=steps=100000").get_by_role("button", name="Train 1 run")).to_be_visible()


def test_a_killed_worker_is_replaced_and_a_killed_server_loses_nothing(visit, server):
    page = start(visit, "?methods=base&set=steps=6000")
    expect(board(page)).to_have_attribute("data-fields", "1")
    (killed := max(server.workers(), key=lambda worker: worker.cpu_percent(0.2))).kill()
    finished(page)
    assert len(server.workers()) >= 2 and killed not in server.workers()
    scores = board(page).locator(".value").all_inner_texts()
    kept = RunFolder(server.home / "data" / "runs").keep(store.find_run(Request().configs()[0]))
    content = kept.read_bytes()

    page = start(visit, "?methods=base&set=steps=100000")
    expect(board(page)).to_have_attribute("data-fields", "1")
    workers = server.workers()
    host_link = server.host_link
    server.process.kill()
    server.process.wait()
    until_gone(workers)
    server.start()
    assert server.host_link == host_link
    expect(page.get_by_role("button", name="Train 1 run")).to_be_visible()
    page = visit("?methods=base&set=steps=6000")
    finished(page)
    assert (board(page).locator(".value").all_inner_texts(), kept.read_bytes()) == (scores, content)


def until_gone(workers):
    """Nothing may reap an orphan in a container, so a zombie counts as gone."""
    for _ in range(PATIENCE_MS // 100):
        _, workers = psutil.wait_procs(workers, 0.1)
        with contextlib.suppress(psutil.NoSuchProcess):
            if all(worker.status() == psutil.STATUS_ZOMBIE for worker in workers):
                return
    raise AssertionError("Workers outlived their server.")
