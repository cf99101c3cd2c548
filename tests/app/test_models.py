"""Saving, uploading, deleting and restoring runs, in the browser."""

import hashlib
import os
import re
from dataclasses import replace

import pytest
import torch
from playwright.sync_api import expect

from benchmarks.serving import board, link, settle
from sdhc.execution import store
from sdhc.execution.run_folder import RunFolder
from sdhc.runs import checkpoint
from sdhc.runs.request import Request

ROW_PIXELS = 33


def marked_run(test3):
    """A shipped run that its score on test 3 tells apart from others."""
    run = store.shipped().find(Request(methods="base").configs()[0])
    return replace(run, scores=run.scores | {"test3": test3})


def button(page, name):
    return page.get_by_role("button", name=name).filter(has_text=name)


def double_click(page, target, between):
    """Two clicks of the mouse on one spot, whatever has come to be there by the second."""
    target.hover()
    page.mouse.down()
    page.mouse.up()
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(300)
    settle(page)


def click_row(page, row):
    table = page.get_by_test_id("stDataFrame").filter(visible=True)
    table.locator("canvas").first.wait_for()
    table.click(position={"x": 150, "y": ROW_PIXELS * (row + 0.5)}, delay=50)


@pytest.mark.parametrize(("count", "with_reload"), [(1, True), (3, False)])
def test_a_double_click_deletes_the_open_run_only_and_it_can_be_restored(open_in_tab, host_runs, count, with_reload):
    files = [host_runs.keep(marked_run(0.111 * (at + 1))) for at in range(count)]
    content = files[0].read_bytes()
    page = open_in_tab(f"models?run={files[0].stem}")
    in_trash = page.get_by_text("This run is in the trash")
    # A quick second click arrives before the server has answered the first, and a slow one after.
    for between in (lambda: None, lambda: (in_trash.wait_for(), settle(page))):
        double_click(page, button(page, "Delete"), between)
        expect(in_trash).to_be_visible()
        assert host_runs.files() == sorted(files[1:])
        if with_reload:
            page.reload()
            with_reload = False
        button(page, "Restore").dblclick()
        expect(button(page, "Delete")).to_be_enabled()
        settle(page)
        assert host_runs.files() == sorted(files) and files[0].read_bytes() == content


def test_a_row_opens_the_run_that_is_in_it_now_and_the_trash_can_be_emptied(open_in_tab, host_runs, server):
    files = [host_runs.keep(marked_run(test3)) for test3 in (0.111, 0.222, 0.333)]
    for age, file in enumerate(files):
        os.utime(file, (1000 - age, 1000 - age))
    page = open_in_tab("models")
    click_row(page, 2)
    expect(board(page, "model")).to_contain_text("22.2")
    button(page, "Delete").click()
    expect(button(page, "Restore")).to_be_visible()
    settle(page)
    click_row(page, 2)
    expect(board(page, "model")).to_contain_text("33.3")

    page.get_by_role("tab", name="Trash").click()
    click_row(page, 1)
    expect(board(page, "model")).to_contain_text("22.2")
    page.get_by_role("tab", name="Runs").click()
    click_row(page, 2)
    expect(board(page, "model")).to_contain_text("33.3")

    page.get_by_role("tab", name="Trash").click()
    button(page, "Empty the trash").click()
    trash = RunFolder(server.home / "data" / "trash")
    host_runs.move(files[0].stem, trash)  # As another tab would, after this one counted its runs.
    button(page, "Erase 1 run for good").dblclick()
    expect(page.get_by_text("This cannot be undone")).to_be_hidden()
    settle(page)
    assert [file.name for file in trash.files()] == [files[0].name]
    assert host_runs.files() == [files[2]]


def test_a_visitor_can_undo_a_deletion_and_is_told_how_many_runs_did_not_fit(visit, tmp_path):
    size = max(len(checkpoint.to_bytes(store.shipped().find(config))) for config in Request().configs())
    filler = marked_run(0.111)
    padding = 20 * 10**6 - len(checkpoint.to_bytes(filler)) - 2 * size - 1000
    filler.arrays["padding"] = torch.zeros(padding, dtype=torch.uint8)
    page = visit("models", visitor=True)
    expect(page.get_by_text("open the host link")).to_be_visible()
    page.locator("input[type=file]").set_input_files(checkpoint.save(filler, tmp_path / "large.safetensors"))
    expect(board(page, "model")).to_contain_text("11.1")
    settle(page)
    button(page, "Delete").dblclick()
    button(page, "Restore").click()
    button(page, "Delete").click()
    expect(button(page, "Restore")).to_be_visible()

    page.get_by_role("link", name="Compare", exact=True).click()
    button(page, "Save to Models").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("Saved 2 of 5 runs to Models. A visitor keeps at most 20 MB")


def test_a_save_keeps_every_seed_with_weights_and_no_run_twice(open_in_tab, host_runs):
    page = open_in_tab("?methods=base,sd-hc&seeds=3")
    button(page, "Save to Models").dblclick()
    expect(button(page, "Save to Models")).to_be_disabled()
    page.get_by_role("link", name="Models", exact=True).click()
    announcement = page.get_by_text("Saved 6 runs to Models")
    expect(announcement).to_be_visible()
    files = host_runs.files()
    saved = [checkpoint.load(file) for file in files]
    configs = Request(methods="base,sd-hc", seeds=range(3)).configs()
    assert sorted(run.config.key for run in saved) == sorted(config.key for config in configs)
    assert all(run.weights for run in saved)

    page = open_in_tab("?methods=base,sd-hc&seeds=3")
    expect(announcement).to_have_count(0)
    button(page, "Save to Models").click()
    expect(announcement).to_be_visible()
    assert host_runs.files() == files


def test_a_save_that_fails_says_why_and_leaves_the_page(headless, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(store, "saved", lambda: RunFolder(tmp_path / "file"))
    page = headless("?methods=base")
    page.click("Save to Models")
    assert re.search("Saved 0 of 1 run.*File exists", page.alerts) and page.app.toast
    assert not page.widget("button", "Save to Models").disabled


def test_a_run_that_was_named_by_its_bytes_keeps_its_link_through_download_delete_and_upload(
    open_in_tab, host_runs, tmp_path
):
    content = checkpoint.to_bytes(marked_run(0.111))
    host_runs.folder.mkdir()
    old = host_runs.folder / f"{hashlib.sha256(content).hexdigest()[:20]}.safetensors"
    old.write_bytes(content)
    page = open_in_tab(f"models?run={old.stem}")
    expect(board(page, "model")).to_contain_text("11.1")
    with page.expect_download() as download:
        button(page, "Download").click()
    download.value.save_as(copy := tmp_path / "copy.safetensors")
    assert copy.read_bytes() == content
    button(page, "Delete").click()
    expect(button(page, "Restore")).to_be_visible()

    (cut := tmp_path / "_cut_.safetensors").write_bytes(content[:-9])
    page.locator("input[type=file]").set_input_files([cut, copy, copy])
    expect(page.get_by_role("alert")).to_contain_text("_cut_.safetensors is damaged")
    expect(button(page, "Delete")).to_be_enabled()
    assert host_runs.files() == [old] and link(page) == {"run": old.stem}
    page.get_by_role("link", name="Compare on this setting").click()
    expect(board(page).locator(".title")).to_have_text(["BASE"])
