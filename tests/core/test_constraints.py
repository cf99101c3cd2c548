"""Each constraint tells inputs that meet its condition from inputs that break it, and training with it helps."""

import functools
import itertools

import pytest
import torch
import torch.nn.functional as F

from sdhc import METHODS, Request
from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.methods.independence import shuffle_within
from sdhc.methods.objective import BlockLabels, Outputs, StackMember
from sdhc.methods.sampling import Transport
from sdhc.networks.model import Model
from sdhc.runs.run import dataset
from sdhc.training.job import Job
from sdhc.training.loop import train

CPU = torch.device("cpu")
ROWS = 3000
BATCH = 192
STEPS = 120
COUNTS = ((3, 3), (1, 1))
CONSTRAINED = ["mmd", "dts", "ide-vc", "mi", "a-cmi", "hfs", "sd-hc", "sd-hc-a", "sd-hc-id", "sd-hc-sd", "sd-hc-e"]


def violation(method, z, split):
    """The constraint's own measure of fixed representations: its penalty, or how far its critic's loss can fall."""
    term = METHODS[method].stages[0].terms[-1]
    recipe = Recipe(encoder="toy", batch=BATCH, critic_width=32)
    member = StackMember(0, (0, 1), toy.ATTRIBUTES, COUNTS, recipe, 0, torch.Size([2]), z.shape[2], CPU)
    objective = term.objective(term.objective.units_of(member, **term.options))
    index = torch.randint(ROWS, (STEPS, BATCH), generator=torch.Generator().manual_seed(0))
    plan = objective.plan(
        BlockLabels(*(labels[index].permute(2, 0, 1)[None] for labels in (split.rows.labels, split.true_modes)))
    )
    optimiser = objective.role == "adversary" and torch.optim.Adam(objective.parameters(), 0.02, fused=True)
    losses = []
    for step in range(STEPS if optimiser else 10):
        loss = objective(Outputs(None, z[:, index[step]], None), *(part[step] for part in plan)).sum()
        losses.append(loss.item())
        if optimiser:
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return -sum(losses[-30:]) / 30 if optimiser else sum(losses) / len(losses)


@functools.cache
def data(cor_h):
    return dataset(Request(cor_h=cor_h).data_config(), 0).train


def represent(split, leak):
    """z1 holds the mode and z2 the nuisance. With a leak, z1 holds the nuisance as well."""
    mode, nuisance = split.true_modes.T
    first, second = F.one_hot(mode, 8).float(), F.one_hot(nuisance + 6, 8).float()
    noise = 0.05 * torch.randn(2, ROWS, 8, generator=torch.Generator().manual_seed(0))
    return torch.stack([first + leak * second, second]) + noise


@functools.cache
def violation_of_known(method, cor_h, leak):
    split = data(cor_h)
    return violation(method, represent(split, leak), split)


@functools.cache
def trained_representations():
    """By method and strength, where a strength of 0 turns the constraint off. All train in one call."""
    split = data(0.28)
    jobs = {}
    for method, strength in itertools.product(CONSTRAINED, (0, 5)):
        model = Model("toy", torch.Size([2]), [2, 2])
        model.fit_scaling(split.rows)
        recipe = toy.TOY.quick.replace(strength=strength)
        (stage,) = METHODS[method].stages
        jobs[method, strength] = Job(model, stage, recipe, split.rows, toy.ATTRIBUTES, split.true_modes, COUNTS, 0, 240)
    train(list(jobs.values()), CPU)
    return {key: torch.stack([job.model.encode(split.rows, k) for k in (0, 1)]) for key, job in jobs.items()}


def test_the_list_holds_every_kind_of_constraint():
    def kinds(names):
        terms = [term for name in names for term in METHODS[name].stages[0].terms]
        return {(t.objective, str(t.options)) for t in terms if t.objective.role != "supervised"}

    assert kinds(CONSTRAINED) == kinds(name for name, method in METHODS.items() if method.origin != "plug-in")


@pytest.mark.parametrize("method", CONSTRAINED)
def test_a_constraint_tells_a_leak_from_none(method):
    assert violation_of_known(method, cor_h=0, leak=1) > violation_of_known(method, cor_h=0, leak=0) + 0.1


@pytest.mark.parametrize(("method", "objects"), [("a-cmi", True), ("mi", True), ("sd-hc", False)])
def test_under_hidden_correlation_only_the_mode_based_constraint_accepts_true_modes(method, objects):
    """Propositions 1 and 2."""
    plain, hidden = (violation_of_known(method, cor_h=cor_h, leak=0) for cor_h in (0, 0.41))
    assert (hidden - plain > 0.1) == objects


@pytest.mark.parametrize("method", CONSTRAINED)
def test_training_with_a_constraint_lowers_its_violation(method):
    # The gradient penalty blurs the Wasserstein loss as a measure, so its condition is judged by Eq. 5.
    judge = "sd-hc" if method == "sd-hc-e" else method
    free, held = (violation(judge, trained_representations()[method, strength], data(0.28)) for strength in (0, 5))
    assert held < free - 0.05


def test_a_shuffle_pairs_each_row_with_another_of_its_group():
    assert shuffle_within(torch.tensor([[0, 0, 0, 1, 2, 2]])).tolist() == [[1, 2, 0, 3, 5, 4]]


def test_transport_leaves_the_modes_axis_alone_when_discovery_has_merged_modes():
    split = data(0.41)
    mode, nuisance = split.true_modes.T
    merged = torch.stack([torch.tensor([0, 0, 1, 2, 3, 3])[mode], nuisance], 1)
    x = split.rows.read()
    moved = Transport(split.rows, merged, 0)(x[None], torch.arange(ROWS)[None], 0)[0]
    always_high = mode == 1
    assert (x[always_high, 1] < 0.5).float().mean() < 0.02
    assert (moved[always_high, 1] < 0.5).float().mean() == pytest.approx(0.5, abs=0.08)
    assert (moved - x)[:, 0].abs().max() < 0.35
