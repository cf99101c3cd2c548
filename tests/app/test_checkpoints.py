import pytest

import build_checkpoints
from sdhc.evaluation.accuracy import evaluate
from sdhc.execution import store
from sdhc.execution.comparing import compare_configs
from sdhc.execution.tasks import Need
from sdhc.paths import CHECKPOINTS
from sdhc.runs import checkpoint
from sdhc.runs.run import dataset
from sdhc_ui.page_data.samples import SAMPLE_ROWS

REBUILD = "Rebuild them: python app/build_checkpoints.py"


@pytest.fixture(autouse=True)
def no_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SDHC_HOME", str(tmp_path))


def test_the_shipped_weights_give_their_stored_scores():
    runs = [checkpoint.load(path) for path in store.shipped().files()]
    assert {run.config.key for run in runs} == {one.key for one in build_checkpoints.comparisons() if one.seed == 0}, (
        REBUILD
    )
    for run in runs:
        data = dataset(run.config.data, run.config.seed)
        scores, _ = evaluate(run.model, data.blind() if run.config.method == "limit" else data)
        assert scores == pytest.approx({name: run.scores[name] for name in scores}, abs=2e-3), REBUILD


def test_the_default_pages_find_all_that_they_need():
    for config in build_checkpoints.comparisons():
        run = store.find_run(config, Need.WEIGHTS if config.seed == 0 else Need.RUN)
        assert run and (config.seed or len(run.arrays["map"]) == SAMPLE_ROWS), REBUILD
    for sweep in build_checkpoints.sweeps():
        runs = [store.find_run(config) for config in sweep.configs]
        assert all(runs), REBUILD
        if sweep.name == "modes":
            first = {run.config.modes: run for run in runs if run.config.seed == 0}
            assert all("modes" in run.arrays for run in first.values())
            assert first["auto"].extras["count_curves"]


def test_training_anew_gives_the_shipped_scores():
    """Only methods with no adversary: a game makes much of another platform's rounding."""
    configs = [
        one
        for one in build_checkpoints.comparisons()
        if one.data.name == "toy" and one.method in ("base", "sd-hc-plus")
    ]
    for run in compare_configs([one for one in configs if one.seed == 1], "cpu", cache=False).runs:
        assert run.scores["test3"] == pytest.approx(store.find_run(run.config).scores["test3"], abs=0.01), REBUILD


def test_the_shipped_runs_are_small():
    assert 0 < sum(path.stat().st_size for path in CHECKPOINTS.iterdir()) <= 15e6
