"""No command replaces a file unasked, leaves half of one, or drops a flag."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from sdhc.cli import main

STUDIES = {
    "sweep --methods base --set steps=2 --workers 1 --out mine.csv": "mine.csv",
    "tune --methods base --set steps=2 --trials 1 --criterion plain --workers 1 --out mine.csv": "mine.csv",
    "reproduce table-6 --shipped --out report": "report/claims.csv",
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(command):
    with pytest.raises(SystemExit) as stopped:
        main(shlex.split(command))
    return stopped.value.code


@pytest.mark.parametrize(("command", "name"), STUDIES.items())
def test_a_study_replaces_only_its_own_unchanged_output(command, name):
    file = Path(name)
    file.parent.mkdir(exist_ok=True)
    file.write_text("a week of work")
    assert (status(command), file.read_text()) == (2, "a week of work")
    assert list(file.parent.iterdir()) == [file]

    assert status(f"{command} --force") == status(command) == 0
    written = file.read_bytes()
    other_study = command.replace("steps=2", "steps=3").replace("table-6", "table-1")
    assert (status(other_study), file.read_bytes()) == (2, written)

    file.write_bytes(written + b"my note")
    assert (status(command), file.read_bytes()) == (2, written + b"my note")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sweep --out . --force", "is a folder"),
        ("reproduce --shipped --out taken --force", "is a file"),
        ("audit t.csv --target a --nuisance b --nuisance=c", "--nuisance is given 2 times"),
        ("compare --methods base --methods sd-hc", "--methods is given 2 times"),
        ("compare --set steps=2 --set steps=3", "steps is given twice"),
        ("compare --set steps=2 --set epochs=3", "Give one of them"),
        ("sweep --workers 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("reproduce --source cmnist=a --source cmnist=b", "only one for each"),
        ("reproduce table-6 --source cmnist=a", "None of the chosen entries is on cmnist"),
    ],
)
def test_a_flag_that_cannot_take_effect_is_refused(capsys, command, cause):
    Path("taken").touch()
    assert status(command) == 2
    assert cause in capsys.readouterr().err


def test_what_a_killed_writer_left_is_cleared_by_the_next():
    def write(before=""):
        script = f"import os, pathlib, sdhc.paths; {before}sdhc.paths.write_atomically(pathlib.Path('a'), b'1')"
        subprocess.run([sys.executable, "-c", script], check=False)
        return sorted(path.suffix for path in Path().iterdir())

    Path("mine.partial").touch()
    assert write("os.fsync = lambda _: os._exit(9); ") == [".partial", ".partial"]
    assert write() == ["", ".partial"] and Path("mine.partial").exists()
