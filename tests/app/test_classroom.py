"""What a visitor cannot do."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from benchmarks.serving import board, finished
from sdhc.runs import checkpoint, store
from sdhc.runs.request import Request
from sdhc_ui.guard import from_this_machine


@pytest.mark.parametrize(
    ("address", "headers", "host"),
    [
        (None, {"Host": "localhost:8501"}, True),
        (None, {"Host": "[::1]:8501"}, True),
        ("192.0.2.7", {"Host": "localhost:8501"}, False),
        (None, {"Host": "class.example:8501"}, False),
        (None, {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, False),
    ],
)
def test_only_a_direct_local_connection_is_the_host(address, headers, host):
    assert from_this_machine(address, headers) == host


def test_a_visitor_names_no_path_and_starts_no_unbounded_work(visit, tmp_path):
    page = visit(f"?data=cmnist&source={tmp_path}&schedule=paper&set=steps=9999999", visitor=True)
    finished(page)
    for name in ("source=", "schedule=paper", "set=steps"):
        expect(page.get_by_role("alert")).to_contain_text(name)
    page.get_by_text("Advanced").click()
    expect(page.get_by_role("slider", name="Mode-loss weight")).to_be_attached()
    expect(page.get_by_role("textbox")).to_have_count(0)
    expect(visit("?data=uci-har", visitor=True).get_by_role("alert")).to_contain_text("Only the host")
    expect(visit("robustness?data=cmnist", visitor=True).get_by_role("alert")).to_contain_text("A visitor can train 30")


def test_uploads_are_private_and_the_hosts_runs_are_out_of_reach(visit, server, tmp_path):
    run = store.shipped().find(Request(methods="base").configs()[0])
    folder = store.Store(server.home / "data" / "runs")
    hosts = folder.keep(replace(run, extras={"owner": "host"}))
    before = folder.files()
    forged = checkpoint.save(replace(run, scores=run.scores | {"test3": 0.123}), tmp_path / "forged.safetensors")

    page = visit(f"models?run={hosts.stem}", visitor=True)
    expect(page.get_by_role("alert")).to_contain_text("was left out")
    expect(page.get_by_role("button", name="Delete")).to_be_disabled()
    page.locator("input[type=file]").set_input_files(forged)
    expect(board(page, "model")).to_contain_text("12.3")

    other = visit(page.url.rpartition("/")[2], visitor=True)
    expect(other.get_by_role("alert")).to_contain_text("was left out")
    other.get_by_role("link", name="Compare on this setting").click()
    finished(other)
    expect(board(other)).not_to_contain_text("12.3")
    assert folder.files() == before
