import shlex
from dataclasses import replace

import pandas as pd
import pytest

import sdhc
from sdhc import METHODS, InputError
from sdhc.execution import backends
from sdhc.execution.executor import Resources
from sdhc.studies.scoring import score_runs
from sdhc.studies.tuning import space, validation_on_shared_cells

pytest.importorskip("optuna")
SHORT = {"steps": 20, "workers": 1}


def test_each_method_gets_one_budget_and_its_best_validation_trial(home, trained):
    result = sdhc.tune(methods="base,mmd", trials=5, criterion="plain", **SHORT)
    assert [config.method for config in trained].count("base") == 5 == len(trained) / 2
    assert set(result.trials) == {"method", "trial", "validation", "rate", "strength"}
    for method, trials in result.trials.groupby("method"):
        assert trials["rate"].isna().tolist() == [True, False, False, False, False], "the default recipe comes first"
        (run,) = sdhc.compare(**result.best[method].changed(), cache=False).runs
        assert run.scores["validation"] == pytest.approx(trials["validation"].max(), abs=0.005)


def test_the_search_is_blind_to_the_test_rows(home, monkeypatch):
    def search():
        return sdhc.tune(methods="base", trials=2, cache=False, **SHORT).trials

    def mislabelled(config, seed, build=backends.dataset):
        data = build(config, seed)
        return replace(data, test=replace(data.test, rows=replace(data.test.rows, labels=1 - data.test.rows.labels)))

    honest = search()
    monkeypatch.setattr(backends, "dataset", mislabelled)
    pd.testing.assert_frame_equal(search(), honest)


def test_the_balanced_criterion_sees_a_shortcut_that_a_runs_own_cells_hide(home):
    base, plus = sdhc.Request(sigma=0.4, cor_h=0.2, methods="base,sd-hc-plus").configs()
    records = score_runs([(config, [validation_on_shared_cells]) for config in (base, plus)], Resources(workers=1))
    assert records[base.key]["validation_shared"] < records[base.key]["validation_balanced"] - 0.03
    assert records[plus.key]["validation_shared"] == pytest.approx(records[plus.key]["validation_balanced"], abs=0.005)


def test_the_paper_space_is_table_18_less_what_a_method_ignores():
    rates = [0.0001, 0.0003, 0.0005, 0.0007, 0.001]
    table_18 = {"mode_weight": (0.01, 10), "critic_steps": [1, 3, 5, 7, 9], "modes": [2, 3, 4, 5, 6, 7, 8, 9, 10]}
    assert space(METHODS["sd-hc"], "paper") == table_18 | dict.fromkeys(
        ("rate", "critic_rate", "constraint_rate"), rates
    )
    assert set(space(METHODS["hfs"], "paper")) == {"rate", "constraint_rate"}
    assert "critic_steps" not in space(METHODS["sd-hc-e"], "paper")


def test_the_command_keeps_what_is_fixed_and_prints_a_command_that_runs(command):
    flags = ["--methods", "sd-hc", "--modes", 3, "--schedule", "paper", "--set", "steps=5", "--workers", 1]
    status, printed, _ = command("tune", *flags, "--trials", 2, "--criterion", "plain", "--out", "trials.csv")
    assert status == 0
    assert {"critic_steps", "modes"} & set(pd.read_csv("trials.csv")) == {"critic_steps"}
    assert command(*shlex.split(printed.splitlines()[-1])[1:])[0] == 0


def test_a_test_score_is_no_criterion():
    with pytest.raises(InputError, match="criterion cannot be 'test3'"):
        sdhc.tune(criterion="test3")
