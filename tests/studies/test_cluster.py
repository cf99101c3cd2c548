"""A real Dask scheduler and two worker processes on loopback."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import sdhc
from sdhc import InputError
from sdhc.execution import backends
from sdhc.execution.tasks import Task

distributed = pytest.importorskip("distributed")

PLUGIN = """
import os
import time
from pathlib import Path

import numpy as np

from sdhc import DATASETS, DISCOVERIES
from sdhc.config import Recipe
from sdhc.data.arrays import from_arrays
from sdhc.data.dataset import DataSpec
from sdhc.data.sources import fingerprint
from sdhc.discovery import Discovery


def build(config, seed):
    assert "WORKER" not in os.environ, "a worker must never read the source"
    rows, names = np.load(config.source), [("y", "01"), ("s", "01")]
    return from_arrays(rows[:, 2:], rows[:, :2], names, *np.split(np.arange(len(rows)), 3))


def halves(x, target, nuisance, count, rng):
    if os.environ.get("WORKER") == "doomed":
        Path("busy").touch()
        time.sleep(600)
    return x[:, 1] > 0


recipe = Recipe(encoder="table", steps=20, rate=0.02)
DATASETS["file"] = DataSpec("File", build, recipe, recipe, 2, fingerprint=lambda one: fingerprint([Path(one.source)]))
DISCOVERIES["halves"] = Discovery("Halves", halves)
"""


@pytest.fixture
def scheduler():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **options) as cluster:
        yield cluster


@pytest.fixture
def start_worker(scheduler, tmp_path):
    processes = []

    def start(name):
        (tmp_path / name).mkdir()
        own = {"WORKER": name, "SDHC_HOME": str(tmp_path / name), "SDHC_PLUGINS": ""}
        flags = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--no-nanny"]
        words = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address, "--nthreads", "1", *flags]
        processes.append(subprocess.Popen(words, cwd=tmp_path / name, env=os.environ | own, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_a_sweep_outlives_a_worker_and_shares_no_disk(home, tables, scheduler, start_worker, tmp_path):
    doomed, _ = start_worker("doomed"), start_worker("survivor")
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(600, 2))
    np.save("rows.npy", np.c_[labels, labels + rng.normal(size=labels.shape)])
    (tmp_path / "mine.py").write_text(PLUGIN)
    sdhc.load_plugins("mine.py")
    (tmp_path / "mine.py").unlink()
    del os.environ["SDHC_PLUGINS"]
    scheduler.wait_for_workers(2, timeout=120)
    settings = {"data": "file", "source": "rows.npy", "methods": "sd-hc", "discovery": "halves", "seeds": range(3)}

    with ThreadPoolExecutor() as threads:
        sweep = threads.submit(
            sdhc.sweep, {"strength": [0, 1]}, scheduler=scheduler.scheduler_address, stack=1, **settings
        )
        while not (busy := (tmp_path / "doomed" / "busy").exists()) and not sweep.done():
            time.sleep(0.05)
        doomed.kill()
        spread = sweep.result()
    assert busy, "the worker should die in the middle of a run"
    assert list((tmp_path / "survivor").rglob("mine.py"))
    alone = sdhc.sweep({"strength": [0, 1]}, workers=1, stack=1, cache=False, **settings)
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), alone.drop(columns="seconds"), rtol=1e-5)


def test_a_scheduler_without_workers_is_a_message(home, scheduler, monkeypatch):
    monkeypatch.setattr(backends, "CLUSTER_TIMEOUT", 1)
    with pytest.raises(InputError, match="no workers"):
        sdhc.sweep({}, methods="base", scheduler=scheduler.scheduler_address)


def test_no_scheduler_is_a_message(home, monkeypatch):
    monkeypatch.setattr(backends, "CLUSTER_TIMEOUT", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="No Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        sdhc.sweep({}, methods="base", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_worker_with_other_code_refuses():
    (config,) = sdhc.Request(methods="base").configs()
    for other in (config.replace(version=config.version + 1), config.replace(plugins=("0123",))):
        with pytest.raises(InputError, match="another version"):
            backends.in_a_worker([Task(other)], "cpu", {})
