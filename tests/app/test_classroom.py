"""What a visitor cannot do."""

import gzip
import io
import re
import zipfile
from dataclasses import replace

import pytest

from sdhc.execution import store
from sdhc.runs import checkpoint
from sdhc.runs.request import Request


def score_on_test3(page, board):
    return page.board(board)["panels"][0]["bars"][-1]["text"]


def test_a_visitor_names_no_path_and_starts_no_unbounded_work(headless, tmp_path):
    page = headless(f"?data=cmnist&source={tmp_path}&schedule=paper&set=steps=9999999", visitor=True)
    assert page.board()["finished"]
    for words in ("source=", "schedule=paper", "set=steps", "host"):
        assert words in page.alerts
    assert page.widget("slider", "Mode-loss weight") and not page.app.text_input
    for path, refusal in (("?data=uci-har", "Only the host"), ("robustness?data=cmnist", "A visitor can train 30")):
        assert re.search(f"{refusal}.*If you started this app", headless(path, visitor=True).alerts)


def large_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.csv", bytes(21 * 10**6))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("bytes.csv.gz", lambda: gzip.compress(b"1,2\n" * 6 * 10**6, 1)),
        ("cells.csv", lambda: (b"1," * 999 + b"1\n") * 1300),
        ("images.zip", large_zip),
    ],
)
def test_a_visitor_whose_upload_is_over_a_limit_is_told_how_to_be_the_host(headless, name, make):
    page = headless("your_data", visitor=True)
    page.upload(name, make())
    assert re.search("limit.*If you started this app", page.alerts)


def test_uploads_are_private_and_the_hosts_runs_are_out_of_reach(headless):
    run = store.shipped().find(Request(methods="base").configs()[0])
    hosts_file = store.saved().keep(replace(run, extras={"owner": "host"}))
    files_before = store.saved().files()
    forged = replace(run, scores=run.scores | {"test3": 0.123})

    page = headless(f"models?run={hosts_file.stem}", visitor=True)
    assert "was left out" in page.alerts and page.widget("button", "Delete").disabled
    page.upload("forged.safetensors", checkpoint.to_bytes(forged))
    assert score_on_test3(page, "model") == "12.3"

    assert "was left out" in headless(f"models?run={page.link['run']}", visitor=True).alerts
    assert score_on_test3(headless("?methods=base", visitor=True), "compare") != "12.3"
    assert store.saved().files() == files_before
    hosts_file.unlink()
