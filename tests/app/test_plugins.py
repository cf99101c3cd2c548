"""The plug-in of docs/extending.md, in the app."""

import re
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.serving import PATIENCE_MS, Server


@pytest.mark.slow
def test_a_plug_ins_four_parts_train_in_the_app_which_ends_quietly_on_ctrl_c(context, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
    plugin = tmp_path / "mine.py"
    plugin.write_text("\n".join(re.findall(r"```python\n(# mine\.py\n.*?)```", manual, re.DOTALL)), "utf-8")
    with Server(tmp_path, SDHC_PLUGINS=str(plugin)) as server, context.new_page() as page:
        page.goto(f"{server.url}/?data=wheel&methods=decorrelate&discovery=mixture")
        page.get_by_role("button", name="Train").click()
        expect(page.get_by_text(re.compile(r"\(test 3\): Decorrelate [89]\d\.\d%"))).to_be_visible()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        workers = server.workers()
        if sys.platform != "win32":
            for process in (server.process, *workers):
                process.send_signal(signal.SIGINT)
            assert server.process.wait(PATIENCE_MS / 1000) == 0
            assert not any(worker.is_running() for worker in workers)
    assert not re.search("Uncaught app|Traceback|Aborted", server.log.read_text())
