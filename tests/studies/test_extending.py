"""The examples of docs/extending.md, run as they are printed."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import sdhc

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
*PARTS, USE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
COMPARE, SWEEP, _ = map(shlex.split, re.search(r"```bash\n(.*?)```", PAGE, re.DOTALL)[1].splitlines())


@pytest.fixture
def plugin(home, tables):
    Path("mine.py").write_text("\n".join(PARTS), "utf-8")


def test_from_python_the_constraint_weakens_the_shortcut(plugin):
    names = {}
    exec(USE, names)
    base, mine = names["result"].runs
    assert (mine.config.discovery, mine.config.recipe.encoder) == ("mixture", "smooth")
    assert mine.scores["ari"] > 0.9
    assert mine.scores["flip_rate"] < base.scores["flip_rate"] * 0.85
    assert mine.scores["test3"] > base.scores["test3"] + 0.01


def test_from_the_command_line(plugin, command):
    status, printed, _ = command(*COMPARE[1:])
    assert status == 0 and "Decorrelate" in printed
    status, printed, _ = command(*SWEEP[1:])
    without, constrained = pd.read_csv(printed.strip())["flip_rate"]
    assert constrained < without * 0.85


def test_an_edited_plug_in_trains_anew(plugin, trained):
    def sweep():
        return sdhc.sweep({}, data="wheel", methods="base", steps=5)

    sdhc.load_plugins("mine.py")
    sweep(), sweep()
    Path("edited.py").write_text(Path("mine.py").read_text("utf-8").replace("2000", "1000"), "utf-8")
    sdhc.load_plugins("edited.py")
    sweep()
    assert len(trained) == 2
