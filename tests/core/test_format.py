"""Files that version 1 of the format stored must open, whole, for good."""

import json
from pathlib import Path

import pytest
import torch

import sdhc
from sdhc.networks.model import Model

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED, ENCODERS = (json.loads((FOLDER / f"{name}.json").read_text()) for name in ("expected", "encoders"))


@pytest.mark.parametrize("kind", EXPECTED)
def test_a_stored_run_opens_and_predicts_as_it_did(kind):
    run, expected = sdhc.load(FOLDER / f"{kind}.safetensors"), EXPECTED[kind]
    assert (run.config.method, run.scores, sorted(run.arrays)) == (
        expected["method"],
        expected["scores"],
        expected["arrays"],
    )
    if "logits" in expected:
        shape = run.model.centre.shape
        x = torch.arange(3 * shape.numel()).sin().abs().view(3, *shape)
        torch.testing.assert_close(run.model.logits(x), torch.tensor(expected["logits"]), atol=1e-3, rtol=1e-3)
    else:
        with pytest.raises(sdhc.InputError, match="no weights"):
            run.model  # noqa: B018


@pytest.mark.parametrize(("kind", "table"), [("table", "table"), ("classifier", "table"), ("windows", "windows")])
def test_an_exported_model_still_reads_its_table(kind, table):
    rows = sdhc.predict(FOLDER / f"{kind}.safetensors", FOLDER / f"{table}.csv")
    assert rows["prediction"].tolist() == EXPECTED[kind]["prediction"]
    assert rows["probability"].tolist() == pytest.approx(EXPECTED[kind]["probability"], abs=1e-3)


@pytest.mark.parametrize("name", ENCODERS)
def test_an_encoder_keeps_its_tensors(name):
    weights = Model(name, torch.Size([2, 28, 28]), [2]).weights()
    assert {key: list(value.shape) for key, value in weights.items()} == ENCODERS[name]
