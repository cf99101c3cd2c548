import contextlib
import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import sdhc
from sdhc import METHODS, InputError
from sdhc.execution import backends, store
from sdhc.execution.tasks import Need, Task
from sdhc.runs.request import Request

SHORT = {"steps": 30, "workers": 1}


def test_a_sweep_gives_what_compare_gives_and_trains_shared_runs_once(home, trained):
    frame = sdhc.sweep({"sigma": [0.1, 0.4], "mode_weight": [0, 2]}, methods="base,sd-hc-t", seeds=[0, 1], **SHORT)
    assert len(frame) == 16
    assert len(trained) == 12, "BASE has no mode weight"
    alone = sdhc.compare(sigma=0.4, methods="sd-hc-t", seeds=1, options={"steps": 30, "mode_weight": 2}, cache=False)
    (row,) = frame.query("sigma == 0.4 and mode_weight == 2 and method == 'sd-hc-t' and seed == 1").itertuples()
    assert row.test3 == pytest.approx(alone.runs[0].scores["test3"], abs=0.005)
    assert row.parameters == alone.runs[0].scores["parameters"]


def test_a_wider_sweep_trains_only_the_new_runs_unless_told_not_to_cache(home, trained):
    sdhc.sweep({"sigma": [0.1]}, methods="base", **SHORT)
    sdhc.sweep({"sigma": [0.1, 0.2]}, methods="base", **SHORT)
    sdhc.sweep({"sigma": [0.1]}, methods="base", cache=False, **SHORT)
    assert [config.data.sigma for config in trained] == [0.1, 0.2, 0.1]
    assert sdhc.sweep({"sigma": [0.1]}, methods="base", disentanglement=True, **SHORT)["mi"].notna().all()


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_same_table(home, command, trained):
    sigmas, seeds = [0.1, 0.2, 0.3, 0.4], range(2)
    words = ["sweep", "--vary", "sigma=0.1,0.2,0.3,0.4", "--methods", "base,sd-hc-t", "--seeds", "0,1"]
    words += ["--set", "steps=100", "--stack", "2"]
    requests = (Request(sigma=one, methods="base,sd-hc-t", seeds=seeds, options={"steps": 100}) for one in sigmas)
    tasks = [Task(config, Need.SCORES) for request in requests for config in request.configs()]
    keys = [task.config.key for task in tasks]
    process = psutil.Popen([sys.executable, "-m", "sdhc", *words, "--workers", "2"], stderr=subprocess.DEVNULL)
    try:
        while len(store.find(tasks)) < len(keys) // 2 and process.poll() is None:
            time.sleep(0.01)
    finally:
        for one in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                one.kill()
        process.wait()
    finished = store.find(tasks).keys()
    assert 0 < len(finished) < len(keys)
    assert command(*words, "--workers", 1, "--out", "resumed.csv")[0] == 0
    assert {config.key for config in trained} == set(keys) - finished
    command(*words, "--workers", 1, "--no-cache", "--out", "whole.csv")
    resumed, whole = (pd.read_csv(name).drop(columns="seconds") for name in ("resumed.csv", "whole.csv"))
    pd.testing.assert_frame_equal(resumed, whole, rtol=0, atol=1e-6)


def test_a_diverged_run_is_a_row_that_says_so_and_is_not_repeated(home, trained):
    for _ in range(2):
        frame = sdhc.sweep({"rate": [0.01, 1e30]}, methods="base", encoder="table", **SHORT)
        assert frame["test3"].isna().tolist() == frame["failure"].notna().tolist() == [False, True]
    assert len(trained) == 2


def test_a_method_from_a_notebook_trains_here_and_is_never_cached(home, tables, trained):
    METHODS["mine"] = METHODS["base"]
    for _ in range(2):
        sdhc.sweep({}, methods="mine", seeds=[0, 1], steps=10, workers=2, stack=1)
    assert len(trained) == 4


def test_the_command_never_writes_over_another_sweep_by_default(command):
    names = [command("sweep", "--vary", f"sigma={s}", "--methods", "base", "--set", "steps=5")[1] for s in (0.1, 0.2)]
    assert [pd.read_csv(name.strip())["sigma"].item() for name in names] == [0.1, 0.2]


def test_a_dead_local_worker_is_a_message(monkeypatch):
    monkeypatch.setattr(backends, "in_a_worker", lambda *_: os._exit(1))
    with pytest.raises(InputError, match=r"A worker died.*same command again"):
        list(backends.in_local_workers([[], []], "cpu", workers=2))


def test_a_sweep_has_only_the_measures_that_it_asked_for_and_reuses_runs_that_have_more(home, trained):
    assert "mi" in sdhc.sweep({}, methods="base", disentanglement=True, **SHORT)
    assert "mi" not in sdhc.sweep({}, methods="base", **SHORT)
    assert len(trained) == 1


def test_a_sweeps_scores_never_answer_for_a_comparison_which_has_a_model(home):
    sdhc.sweep({}, methods="base", **SHORT)
    assert sdhc.compare(methods="base", options={"steps": 30}).runs[0].weights


@pytest.mark.parametrize(
    ("grid", "settings", "message"),
    [
        ({"sigmaa": [1]}, {}, "no setting 'sigmaa'"),
        ({"sigma": [0.1, 7]}, {}, "sigma must be"),
        ({"sigma": []}, {}, "list of values"),
        ({"discovery": "base"}, {}, "list of values"),
        ({"seed": [0, 1]}, {}, "outside the grid"),
        ({"sigma": [0.1]}, {"sigma": 0.2}, "both fixed and varied"),
        ({"steps": range(1, 10**12), "batch": range(4, 99)}, {}, "at most 100,000"),
        ({"data": ["toy", "toy4"]}, {"disentanglement": True}, "MI and DCI-I need"),
        ({}, {"workers": 0}, "workers cannot be 0"),
        ({}, {"device": "abacus"}, "no device"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_training(home, trained, grid, settings, message):
    with pytest.raises(InputError, match=message):
        sdhc.sweep(grid, **settings)
    assert not trained
