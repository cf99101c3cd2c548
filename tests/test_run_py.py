"""When run.py installs, rebuilds or just starts. A script stands in for uv, so nothing is downloaded."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FAKE_UV = f"""#!{sys.executable}
import os, sys, venv
step = sys.argv[2] if sys.argv[1] == "pip" else "venv"
with open("steps", "a") as log:
    print(step, file=log)
assert step == "venv" or "--only-binary=:all:" in sys.argv
if step == os.environ.get("FAILING_STEP"):
    sys.exit("no wheel for torch")
if step == "venv":
    venv.create(sys.argv[-1], clear=True, symlinks=True)
"""
REBUILD = ["compile", "venv", "install"]


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    folder.mkdir()
    for name in ("run.py", "requirements.txt", "requirements-dev.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    (folder / ".python-version").write_text(f"{sys.version_info.major}.{sys.version_info.minor}\n")
    (folder / "uv").write_text(FAKE_UV)
    (folder / "uv").chmod(0o755)
    return folder


def set_up(clone, requirements="requirements.txt"):
    """The steps that uv was asked for."""
    (clone / "steps").write_text("")
    function = runpy.run_path(str(clone / "run.py"))["set_up"]
    function.__globals__["fetch_uv"] = lambda _: clone / "uv"
    function(requirements)
    return (clone / "steps").read_text().split()


def test_it_installs_once_and_adds_the_test_tools_to_the_same_environment(clone, capsys):
    assert set_up(clone) == REBUILD
    assert "several GB" in capsys.readouterr().out
    assert set_up(clone) == []
    assert set_up(clone, "requirements-dev.txt") == ["compile", "install"]
    assert set_up(clone) == set_up(clone, "requirements-dev.txt") == []


def test_new_requirements_keep_what_the_user_added(clone):
    set_up(clone)
    (clone / "requirements.txt").write_text("numpy")
    assert set_up(clone) == ["compile", "install"]


def test_an_interrupted_install_is_rebuilt(clone, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="installation failed"):
        patch.setenv("FAILING_STEP", "install")
        set_up(clone)
    assert set_up(clone) == REBUILD


def test_a_moved_environment_is_rebuilt(clone):
    set_up(clone)
    assert set_up(clone.rename(clone.with_name("moved"))) == REBUILD


@pytest.mark.parametrize(
    "damage",
    [
        lambda clone: (clone / ".python-version").write_text("3.1"),
        lambda clone: (clone / ".venv" / "bin" / "python").unlink(),
    ],
    ids=["another version", "no interpreter"],
)
def test_an_environment_without_the_right_python_is_rebuilt(clone, damage):
    set_up(clone)
    damage(clone)
    assert set_up(clone) == REBUILD


def test_a_platform_without_wheels_gets_a_message_before_anything_is_made(clone, monkeypatch):
    monkeypatch.setenv("FAILING_STEP", "compile")
    with pytest.raises(SystemExit, match=r"(?s)Intel Macs.*no wheel for torch"):
        set_up(clone)
    assert not (clone / ".venv").exists()


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        (["--server.port=1"], ["streamlit", "run", "app/main.py", "--server.port=1"]),
        (["test", "-q"], ["pytest", "--numprocesses=2", "--dist=loadgroup", "-q"]),
    ],
)
def test_flags_reach_the_app_or_the_tests(clone, monkeypatch, arguments, command):
    main = runpy.run_path(str(clone / "run.py"))["main"]
    main.__globals__["set_up"] = lambda _: None
    monkeypatch.setattr(subprocess, "call", lambda words, cwd: words)
    assert main(arguments) == [str(clone / ".venv" / "bin" / "python"), "-m", *command]
