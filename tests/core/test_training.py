import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch import nn

import sdhc
from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.execution.comparing import compare_configs
from sdhc.networks import Encoder
from sdhc.networks.model import Model
from sdhc.paths import BUNDLE
from sdhc.runs.fitting import RunInput, fit
from sdhc.runs.run import dataset
from sdhc.training import devices, loop
from sdhc.training.adam import ModuleRates, StackedAdam
from sdhc.training.job import Job
from sdhc.training.stack import Stack

CPU = torch.device("cpu")
BRIEF = {"steps": 12}


def alike(one, other, tolerance=0.0):
    torch.testing.assert_close(one.weights, other.weights, atol=tolerance, rtol=0)


def configs(**settings):
    return sdhc.Request(**{"options": BRIEF, **settings}).configs()


def test_a_config_gives_the_same_run_twice_and_leaves_the_global_generator_alone():
    first = sdhc.compare(cache=False, options=BRIEF)
    state = torch.manual_seed(123).get_state()
    second = sdhc.compare(cache=False, options=BRIEF)
    assert torch.equal(state, torch.get_rng_state())
    for one, other in zip(first.runs, second.runs, strict=True):
        alike(one, other)
        assert {**one.scores, "seconds": 0} == {**other.scores, "seconds": 0}


@pytest.mark.parametrize("schedule", ["quick", "paper"])
def test_a_run_does_not_depend_on_what_shares_its_stack(schedule):
    chosen = configs(methods="base,a-cmi,sd-hc,sd-hc-plus,george", schedule=schedule)
    company = configs(methods="sd-hc,mi", seeds="1,2", sigma=0.4, modes=5, schedule=schedule)
    for config, stacked in zip(
        chosen, compare_configs([*company, *chosen], "cpu", cache=False).runs[len(company) :], strict=True
    ):
        alike(compare_configs([config], "cpu", cache=False).runs[0], stacked, 2e-3)


@pytest.mark.parametrize(("data", "schedule"), [("toy", "quick"), ("toy", "paper"), ("cmnist", "quick")])
def test_runs_with_other_rates_share_a_stack_and_each_keeps_its_own(data, schedule, monkeypatch):
    rates = [{"rate": r, "critic_rate": c, "constraint_rate": c / 2} for r, c in ((4e-3, 1e-3), (1e-3, 5e-3))]
    settings = {"data": data, "methods": "base,sd-hc-t", "schedule": schedule}
    chosen = [config for one in rates for config in configs(**settings, options={"steps": 5, **one})]
    alone = [compare_configs([config], "cpu", cache=False).runs[0] for config in chosen]
    sizes, whole = [], loop._train_stack
    monkeypatch.setattr(loop, "_train_stack", lambda jobs, *rest: (sizes.append(len(jobs)), whole(jobs, *rest)))
    for one, stacked in zip(alone, compare_configs(chosen, "cpu", cache=False).runs, strict=True):
        apart = torch.cat([(weight - stacked.weights[name]).flatten() for name, weight in one.weights.items()])
        assert apart.float().abs().mean() < 1e-4
    assert min(sizes) > 1
    assert (alone[0].weights["heads.0.weight"] - alone[2].weights["heads.0.weight"]).abs().mean() > 1e-3


def test_a_diverged_run_fails_alone():
    good, bad = configs(methods="sd-hc-t"), configs(methods="sd-hc-t", options={**BRIEF, "mode_weight": 1e300})
    result = compare_configs([*bad, *good], "cpu", cache=False)
    assert len(result.runs) == 1 and "SD-HC-T diverged on seed 0" in result.failures[0].message
    alike(result.runs[0], compare_configs(good, "cpu", cache=False).runs[0], 2e-3)


@pytest.mark.parametrize("method", ["sd-hc", "sd-hc-plus", "george", "dfr"])
def test_neither_true_modes_nor_test_rows_reach_training(method):
    (config,) = configs(methods=method)
    data = dataset(config.data, 0)
    train, validation = (replace(split, true_modes=split.true_modes.flip(0)) for split in (data.train, data.validation))
    spoilt = replace(data, train=train, validation=validation, test=replace(data.test, rows=data.test.rows.under(1)))
    alike(*(fit([RunInput(config, one)], CPU)[0] for one in (data, spoilt)))


def test_an_ordinary_module_trains_repeatably_though_it_cannot_be_stacked(monkeypatch):
    def build(shape):
        return nn.Sequential(
            nn.Linear(shape[0], 32), nn.LayerNorm(32), nn.Tanh(), nn.Dropout(0.05), nn.Linear(32, 16), nn.Tanh()
        )

    monkeypatch.setitem(sdhc.ENCODERS, "ordinary", Encoder(build, 16, standardise=True))
    first, second = (
        sdhc.compare(methods="sd-hc-t", device="cpu", cache=False, options={"encoder": "ordinary", "steps": 120}).runs[
            0
        ]
        for _ in "ab"
    )
    assert first.scores["test1"] > 0.9
    alike(first, second)


def test_progress_rises_to_one_and_raising_from_it_cancels():
    shares = []
    sdhc.compare(
        discovery="base", methods="dfr,sd-hc", cache=False, options=BRIEF, on_progress=lambda p: shares.append(p.share)
    )
    assert shares == sorted(shares) and shares[-1] == 1 and len(set(shares)) > 10

    def cancel(progress):
        raise KeyboardInterrupt

    threads = torch.get_num_threads()
    with pytest.raises(KeyboardInterrupt):
        sdhc.compare(methods="base", cache=False, on_progress=cancel)
    assert torch.get_num_threads() == threads


def test_the_last_snapshot_is_the_finished_model():
    (run,) = sdhc.compare(methods="base", cache=False, options={"steps": 40}).runs
    x = torch.randn(50, 2)
    frames = [model.logits(x) for model in run.history()]
    assert len(frames) == loop.REPORTS and not torch.allclose(frames[0], frames[-1])
    torch.testing.assert_close(frames[-1], run.model.logits(x))


@pytest.mark.parametrize(
    ("progress", "strength", "rate"),
    [(0, 0, 1), (0.1, 0.5, 1), (0.2, 1, 1), (0.5, 1, 1), (0.75, 1, 0.5), (0.95, 1, 0.1)],
)
def test_constraints_fade_in_over_the_first_fifth_and_rates_fall_over_the_second_half(progress, strength, rate):
    recipe = Recipe(encoder="toy", strength=4, rate=0.1, critic_rate=0.2)
    (stage,) = sdhc.METHODS["sd-hc"].stages
    model = Model("toy", torch.Size([2]), [2, 2])
    stack = Stack([Job(model, stage, recipe, None, toy.ATTRIBUTES, None, ((3, 3), (1, 1)), 0, 1)], CPU)
    stack.follow_quick_schedule(0)
    stack.follow_quick_schedule(progress)
    assert stack.gradient_scales["penalty"].unique().item() == pytest.approx(4 * strength)
    assert stack.gradient_scales["adversary"].unique().item() == pytest.approx(-4 * strength)
    (phase,) = stack.phases
    assert [optimiser.rate.item() for optimiser in phase.optimisers] == pytest.approx([0.1 * rate, 0.2 * rate])


def test_dfr_moves_only_bases_last_layer():
    base, dfr = sdhc.compare(methods="base,dfr", cache=False, options=BRIEF).runs
    moved = {name for name, weight in base.weights.items() if not torch.allclose(weight, dfr.weights[name], atol=1e-5)}
    assert moved == {"heads.0.weight", "heads.0.bias"}


@pytest.mark.parametrize("rates", [(0.1, 0.1), (0.1, 1e-4), (1e30, 0.1)])
def test_our_adam_is_torchs(rates):
    ours = nn.Parameter(torch.arange(6.0).view(2, 3))
    theirs = [nn.Parameter(row.clone()) for row in ours.detach()]
    fused = StackedAdam([ModuleRates(nn.ParameterList([ours]), rates)], (0.8, 0.99), 0.2)
    groups = [{"params": [row], "lr": rate} for row, rate in zip(theirs, rates, strict=True)]
    plain = torch.optim.AdamW(groups, betas=(0.8, 0.99), weight_decay=0.2)
    for step in range(5):
        gradient = torch.arange(6.0).view(2, 3).sin() + step
        theirs[0].grad, theirs[1].grad = gradient
        fused.step([gradient])
        plain.step()
    sane = torch.tensor(rates) < 1
    torch.testing.assert_close(ours[sane], torch.stack(theirs)[sane])


def test_a_stack_that_runs_out_of_memory_is_split(monkeypatch):
    chosen, whole = configs(methods="base,a-cmi,sd-hc-t"), loop._train_stack
    expected = compare_configs(chosen, "cpu", cache=False).runs

    def cramped(jobs, *rest):
        if len(jobs) > 1:
            raise torch.OutOfMemoryError
        whole(jobs, *rest)

    monkeypatch.setattr(loop, "_train_stack", cramped)
    for one, other in zip(compare_configs(chosen, "cpu", cache=False).runs, expected, strict=True):
        alike(one, other, 2e-3)


@pytest.mark.parametrize("schedule", ["quick", "paper"])
def test_no_step_reads_a_value_back_from_the_device(schedule, monkeypatch):
    """A CUDA graph cannot hold such a read, nor an operation whose output's shape depends on values."""
    from torch.utils._python_dispatch import TorchDispatchMode

    seen, step = set(), Stack.step

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags):
                seen.add(operation.name())
            seen.add("ran")
            return operation(*args, **kwargs or {})

    def watched(*arguments):
        with Watch():
            step(*arguments)

    monkeypatch.setattr(Stack, "step", watched)
    methods = [name for name, method in sdhc.METHODS.items() if method.origin != "plug-in" and not method.closed_form]
    compare_configs(configs(methods=methods, schedule=schedule, options={"steps": 1}), "cpu", cache=False)
    # Indexing is tagged for the sake of boolean masks; these are all integer indices.
    assert seen - {"aten::index.Tensor"} == {"ran"}


@pytest.mark.parametrize(
    ("chosen", "expected"), [({}, "1000"), ({"GOMP_SPINCOUNT": "5"}, "5"), ({"OMP_WAIT_POLICY": "active"}, None)]
)
def test_the_spin_count_is_set_before_torch_loads_only_on_request_and_never_over_the_users(chosen, expected):
    program = f"""
import os, sys
before = dict(os.environ)
from sdhc.openmp import limit_spin_waiting
assert os.environ == before and "torch" not in sys.modules
limit_spin_waiting()
assert os.environ.get("GOMP_SPINCOUNT") == {expected!r}
"""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    subprocess.run([sys.executable, "-c", program], cwd=BUNDLE, env=environment | chosen, check=True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA device")
def test_asking_for_a_missing_gpu_is_a_clear_error():
    with pytest.raises(sdhc.InputError, match="no CUDA device"):
        devices.resolve("cuda")
