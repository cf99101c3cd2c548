"""`pytest -m gpu`, on a machine with a CUDA device."""

import numpy as np
import pytest
import torch
from torch import nn

import sdhc
from sdhc.networks import Encoder
from sdhc.runs import checkpoint
from sdhc.training import devices, graphs

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]
BUILT_IN = [name for name, method in sdhc.METHODS.items() if method.origin != "plug-in" and not method.closed_form]


def on_cuda(data="toy", **settings):
    return sdhc.compare(data, device="cuda", cache=False, **settings)


def assert_alike(ones, others, tolerance=0.0):
    for one, other in zip(ones.runs, others.runs, strict=True):
        torch.testing.assert_close(one.weights, other.weights, atol=tolerance, rtol=0)


@pytest.mark.parametrize("data", ["toy", "cmnist"])
def test_cuda_repeats_itself_agrees_with_the_cpu_and_its_runs_open_there(data):
    cpu, cuda = sdhc.compare(data, seeds=range(5), device="cpu"), on_cuda(data, seeds=range(5))
    ours, theirs = (one.summary("test3")["test3"] for one in (cuda, cpu))
    assert ((ours["mean"] - theirs["mean"]).abs() <= theirs["std"].clip(lower=0.005)).all()
    assert_alike(cuda, on_cuda(data, seeds=range(5)))
    assert checkpoint.from_bytes(checkpoint.to_bytes(cuda.runs[0])).model.centre.device.type == "cpu"


@pytest.mark.parametrize("schedule", ["quick", "paper"])
def test_every_method_is_replayed_as_a_graph_that_gives_eager_steps_weights(schedule, monkeypatch):
    settings = {"methods": BUILT_IN, "schedule": schedule, "options": {"steps": 20}}
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    replayed, count = on_cuda(**settings), len(replays)
    monkeypatch.setenv("SDHC_CUDA_GRAPHS", "0")
    assert_alike(replayed, on_cuda(**settings), 1e-4)
    assert len(replays) == count >= 20 - graphs.WARM_UP_STEPS


def test_runs_with_other_rates_share_a_stack():
    settings = {"methods": "sd-hc-t", "steps": 60, "device": "cuda", "cache": False}
    together = sdhc.sweep({"rate": [0.003, 0.08]}, **settings)["test1"]
    apart = sdhc.sweep({"rate": [0.003, 0.08]}, stack=1, **settings)["test1"]
    assert together.tolist() == pytest.approx(apart.tolist(), abs=0.02) and np.ptp(together) > 0.05


def test_dropout_draws_from_the_runs_own_seed(monkeypatch):
    encoder = Encoder(lambda shape: nn.Sequential(nn.Linear(shape[0], 16), nn.Tanh(), nn.Dropout(0.3)), 16)
    monkeypatch.setitem(sdhc.ENCODERS, "dropping", encoder)
    settings = {"methods": "base", "options": {"encoder": "dropping", "steps": 20}}
    first = on_cuda(**settings)
    torch.cuda.manual_seed(123)
    state = torch.cuda.get_rng_state()
    assert_alike(first, on_cuda(**settings))
    assert torch.equal(state, torch.cuda.get_rng_state())


def test_a_stack_too_large_for_the_memory_is_split(monkeypatch):
    settings = {"methods": "hfs", "seeds": range(8), "options": {"batch": 4096, "steps": 6}}
    monkeypatch.setattr(devices, "capacity", lambda device: 2**40)
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats().get("num_ooms", 0)
    torch.cuda.set_per_process_memory_fraction(2.5e9 / torch.cuda.mem_get_info()[1])
    try:
        assert len(on_cuda(**settings).runs) == 8
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures


def test_the_classifier_trains_there_and_predicts_here():
    rng = np.random.default_rng(0)
    y, nuisance = rng.integers(2, size=(2, 600))
    x = rng.normal(size=(600, 3)) + 4 * np.stack([y, nuisance, 0 * y], 1)
    assert sdhc.SDHCClassifier(device="cuda").fit(x, y, nuisance).score(x, y) > 0.95
