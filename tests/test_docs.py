"""The README's commands and snippets run, a built wheel works away from the checkout, and the docs' names exist."""

import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from benchmarks.serving import Server
from sdhc.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


COMMANDS = [shlex.split(line, comments=True) for block in blocks("README.md", "bash") for line in block.splitlines()]
SET_UP = [["python", "run.py"], ["python", "run.py", "test"], ["pip", "install", "-r", "requirements.txt"]]
SERVERS = [["streamlit", "run", "app/main.py"], ["sdhc", "app"]]


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets" / "examples", tmp_path / "assets" / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("elsewhere")
def test_the_readmes_commands_run_in_order(capsys):
    for words in (words for words in COMMANDS if words not in SET_UP + SERVERS):
        with pytest.raises(SystemExit) as stopped:
            main(words[1:])
        assert (words[0], stopped.value.code) == ("sdhc", 0)
        assert any(capsys.readouterr())


@pytest.mark.usefixtures("elsewhere")
@pytest.mark.parametrize("page", ["README.md", "docs/format.md"])
def test_the_snippets_run(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
    assert capsys.readouterr().out


@pytest.mark.slow
def test_a_wheel_finds_its_runs_and_serves_the_app_from_another_folder(tmp_path, monkeypatch):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(site))
    script = "import sdhc.paths as p, sdhc; sdhc.compare(seeds=range(5), on_progress=exit); print(p.APP)"
    environment = os.environ | {"SDHC_HOME": str(tmp_path / "home")}
    app = Path(subprocess.check_output([sys.executable, "-c", script], text=True, env=environment).strip())
    assert app.is_relative_to(site) and (app.parent / ".streamlit" / "config.toml").is_file()
    server = Server(tmp_path)
    server.launcher = SERVERS[1]
    with server:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert direct.open(f"{server.url}/_stcore/health").read() == b"ok"
        assert server.host_link == f"{server.url}/?token={(tmp_path / 'data' / 'host-token').read_text()}"
        listening = [one.laddr.ip for one in server.process.net_connections() if one.status == "LISTEN"]
        assert listening == ["127.0.0.1"], "the app's config.toml was not read"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_functions_that_the_paper_page_names_exist():
    names = re.findall(
        r"`((?:data|methods|runs|training|networks|discovery|evaluation)\.[\w.]+)`",
        (ROOT / "docs" / "paper.md").read_text(encoding="utf-8"),
    )
    assert len(names) > 20 and all(pkgutil.resolve_name(f"sdhc.{name}") for name in names)
