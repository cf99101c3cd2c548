"""Each constraint tells inputs that meet its condition from inputs that break it, and training with it helps."""

import pytest
import torch
import torch.nn.functional as F

from sdhc import METHODS, Request
from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.methods.independence import shuffle_within
from sdhc.methods.objective import BlockLabels, Outputs, StackMember
from sdhc.methods.sampling import Transport, balance_cells, balance_groups
from sdhc.networks.model import Model
from sdhc.runs.run import dataset
from sdhc.training.job import Job
from sdhc.training.loop import train

CPU, ROWS, BATCH, STEPS = torch.device("cpu"), 3000, 192, 120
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
        BlockLabels(*(labels[index].permute(2, 0, 1)[None] for labels in (split.rows.labels, split.modes)))
    )
    optimiser = objective.role == "adversary" and torch.optim.Adam(objective.parameters(), 0.02)
    losses = []
    for step in range(STEPS if optimiser else 10):
        loss = objective(Outputs(None, z[:, index[step]], None), *(part[step] for part in plan)).sum()
        losses.append(loss.item())
        if optimiser:
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return -sum(losses[-30:]) / 30 if optimiser else sum(losses) / len(losses)


def data(cor_h):
    return dataset(Request(cor_h=cor_h).data_config(), 0).train


def represent(split, leak):
    """z1 holds the mode and z2 the nuisance. With a leak, z1 holds the nuisance as well."""
    mode, nuisance = split.modes.T
    first, second = F.one_hot(mode, 8).float(), F.one_hot(nuisance + 6, 8).float()
    noise = 0.05 * torch.randn(2, ROWS, 8, generator=torch.Generator().manual_seed(0))
    return torch.stack([first + leak * second, second]) + noise


def test_the_list_holds_every_kind_of_constraint():
    def kinds(names):
        terms = [term for name in names for term in METHODS[name].stages[0].terms]
        return {(t.objective, str(t.options)) for t in terms if t.objective.role != "supervised"}

    assert kinds(CONSTRAINED) == kinds(name for name, method in METHODS.items() if method.origin != "plug-in")


@pytest.mark.parametrize("method", CONSTRAINED)
def test_a_constraint_tells_a_leak_from_none(method):
    split = data(0)
    assert violation(method, represent(split, 1), split) > violation(method, represent(split, 0), split) + 0.1


@pytest.mark.parametrize(("method", "objects"), [("a-cmi", True), ("mi", True), ("sd-hc", False)])
def test_under_hidden_correlation_only_the_mode_based_constraint_accepts_true_modes(method, objects):
    """Propositions 1 and 2."""
    plain, hidden = (violation(method, represent(split, 0), split) for split in (data(0), data(0.41)))
    assert (hidden - plain > 0.1) == objects


@pytest.mark.parametrize("method", CONSTRAINED)
def test_training_with_a_constraint_lowers_its_violation(method):
    split, jobs = data(0.28), []
    for strength in (0, 5):
        model = Model("toy", torch.Size([2]), [2, 2])
        model.fit_scaling(split.rows)
        recipe = toy.TOY.quick.replace(strength=strength)
        jobs.append(
            Job(model, METHODS[method].stages[0], recipe, split.rows, toy.ATTRIBUTES, split.modes, COUNTS, 0, 240)
        )
    train(jobs, CPU)
    # The gradient penalty blurs the Wasserstein loss as a measure, so its condition is judged by Eq. 5.
    judge = "sd-hc" if method == "sd-hc-e" else method
    free, held = (violation(judge, torch.stack([j.model.encode(split.rows, k) for k in (0, 1)]), split) for j in jobs)
    assert held < free - 0.05


def test_a_shuffle_pairs_each_row_with_another_of_its_group():
    assert shuffle_within(torch.tensor([[0, 0, 0, 1, 2, 2]])).tolist() == [[1, 2, 0, 3, 5, 4]]


def test_balanced_cells_remove_the_hidden_correlation_that_balanced_groups_leave():
    split = data(0.15)

    def left(weigh):
        cells = torch.bincount(split.modes @ torch.tensor([2, 1]), weigh(split.rows.labels, split.modes)).view(6, 2)
        return toy.TOY.correlation.hidden(cells / cells.sum(1, keepdim=True))

    assert left(balance_cells) < 0.005 and left(balance_groups) > 0.12


@pytest.mark.parametrize("merged", [False, True])
def test_transport_fills_empty_cells_and_leaves_the_modes_axis_alone(merged):
    split = data(0.41)
    modes = (
        torch.stack([torch.tensor([0, 0, 1, 2, 3, 3])[split.modes[:, 0]], split.modes[:, 1]], 1)
        if merged
        else split.modes
    )
    x = split.rows.read()
    moved = Transport(split.rows, modes, 0)(x[None], torch.arange(ROWS)[None], 0)[0]
    always_high = split.modes[:, 0] == 1
    assert (x[always_high, 1] < 0.5).float().mean() < 0.02
    assert (moved[always_high, 1] < 0.5).float().mean() == pytest.approx(0.5, abs=0.08)
    assert (moved - x)[:, 0].abs().max() < (0.35 if merged else 0.1)
