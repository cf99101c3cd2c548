import base64
import io
import shlex

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

import sdhc
from sdhc.cli import cli
from sdhc.plots import pictures
from sdhc.runs.request import Request
from sdhc.runs.run import dataset
from sdhc_ui.page_data.comparisons import shift_table
from sdhc_ui.page_data.samples import SAMPLE_ROWS, sample_rows
from sdhc_ui.page_data.sweeps import PageSweep


@pytest.fixture(scope="module")
def base():
    return sdhc.compare(methods="base", cache=False).runs[0]


def test_the_shift_curve_passes_through_the_three_tests(base):
    curve = shift_table([base]).set_index("shift")["accuracy"]
    assert curve[[0, 0.5, 1]].tolist() == pytest.approx([base.scores[f"test{at}"] for at in (1, 2, 3)])
    assert curve[0] > curve[1] + 0.05


@pytest.mark.parametrize(("part", "low"), [("train", 0.9), ("test1", 0.9), ("test2", 0.5), ("test3", 0.1)])
def test_the_rows_shown_follow_their_tests_table(base, part, low):
    sample = sample_rows(dataset(base.config.data, 0), part)
    modes, nuisance = sample.split.true_modes.numpy()[sample.index].T
    assert len(set(sample.index)) == SAMPLE_ROWS
    assert (nuisance[modes == 0] == 0).mean() == pytest.approx(low, abs=0.15)


def test_a_field_shows_the_models_answer_with_up_at_the_top(base):
    address = pictures.decision_maps([base.model], (0.0, 5.0, -0.5, 1.5))
    classes = np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))) // pictures.SHADES
    for row, height in ((0, 1.5), (-1, -0.5)):
        line = torch.stack([torch.linspace(0, 5, pictures.GRID[0]), torch.full((pictures.GRID[0],), height)], 1)
        assert classes[row].tolist() == base.model.predict(line).tolist()
    assert classes[0].tolist() != classes[-1].tolist()


def test_a_replay_ends_on_the_finished_model(base):
    frames = [pictures.decision_maps([model], (0.0, 5.0, -0.5, 1.5)) for model in base.history()]
    assert frames[0] != frames[-1] == pictures.decision_maps([base.model], (0.0, 5.0, -0.5, 1.5))


def test_a_sweeps_exported_python_and_command_give_its_runs(tmp_path):
    request = Request(methods="base", table="1,0/0,1/.5,.5/.5,.5/.5,.5/.5,.5", options={"steps": 5})
    sweep = PageSweep.along(request, "sigma", [0.1, 0.6])
    expected = [
        sdhc.compare(**request.replace(sigma=sigma).changed()).runs[0].scores["test1"] for sigma in sweep.values
    ]
    assert eval(sweep.python().splitlines()[-1])["test1"].tolist() == pytest.approx(expected, abs=1e-3)
    words = [*shlex.split(sweep.command())[1:], "--workers", "1", "--out", str(tmp_path / "out.csv")]
    assert CliRunner().invoke(cli, words).exit_code == 0
    assert pd.read_csv(tmp_path / "out.csv")["test1"].tolist() == pytest.approx(expected, abs=1e-3)


def test_varying_cor_h_replaces_an_edited_table():
    sweep = PageSweep.along(Request(methods="base", table=[[0.5, 0.5]] * 6), "cor_h")
    hidden = [sweep.request.spec.correlation.hidden(config.data.table) for config in sweep.configs]
    assert hidden == pytest.approx(sweep.values, abs=1e-3)
