"""What a visitor cannot do."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from benchmarks.serving import board, finished
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder
from sdhc.runs import checkpoint
from sdhc.runs.request import Request


def test_a_visitor_names_no_path_and_starts_no_unbounded_work(visit, tmp_path):
    page = visit(f"?data=cmnist&source={tmp_path}&schedule=paper&set=steps=9999999", visitor=True)
    finished(page)
    for name in ("source=", "schedule=paper", "set=steps"):
        expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.get_by_role("alert")).to_contain_text("open the host link")
    page.get_by_text("Advanced").click()
    expect(page.get_by_role("slider", name="Mode-loss weight")).to_be_attached()
    expect(page.get_by_role("textbox")).to_have_count(0)
    for path, refusal in (("?data=uci-har", "Only the host"), ("robustness?data=cmnist", "A visitor can train 30")):
        expect(visit(path, visitor=True).get_by_role("alert")).to_contain_text(re.compile(f"{refusal}.*host link"))


def test_uploads_are_private_and_the_hosts_runs_are_out_of_reach(visit, server, tmp_path):
    run = store.shipped().find(Request(methods="base").configs()[0])
    folder = RunFolder(server.home / "data" / "runs")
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
