"""The stacked losses that have a closed form or a reference in torch, against that reference."""

import pytest
import torch
import torch.nn.functional as F

from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.methods.independence import WassersteinIndependence
from sdhc.methods.objective import BlockLabels, Outputs, StackMember
from sdhc.methods.supervised import WorstGroupLoss

ROWS = 48
WIDTH = 4
MODE = torch.arange(ROWS) % 6
TARGET = MODE // 3
NUISANCE = torch.arange(ROWS) // 6 % 2


def loss_and_plan(loss, recipe, **options):
    """The loss for one model of toy data, and its plan for one batch that has four rows in every cell."""
    member = StackMember(0, (0, 1), toy.ATTRIBUTES, ((3, 3), (1, 1)), recipe, 0, torch.Size([2]), WIDTH, MODE.device)
    objective = loss(loss.units_of(member, **options))
    values, modes = (torch.stack([first, NUISANCE])[None, :, None] for first in (TARGET, MODE))
    return objective, [tensor[0] for tensor in objective.plan(BlockLabels(values, modes))]


def test_group_dro_moves_its_weight_to_the_worst_cell():
    objective, plan = loss_and_plan(WorstGroupLoss, Recipe(encoder="toy", strength=20))
    in_worst_cell = (MODE == 4) & (NUISANCE == 1)
    p_target = torch.where(in_worst_cell, 0.1, 0.9)
    log_p = torch.stack([p_target.where(value == TARGET, 1 - p_target) for value in (0, 1)]).log()
    outputs = Outputs(None, None, heads=lambda _: log_p[None])
    losses = [objective(outputs, *plan).item() for _ in range(30)]

    # After t steps of size 0.2, Sagawa et al.'s weights are proportional to exp(0.2 t loss).
    cell_losses = -torch.tensor([0.1] + [0.9] * 11).log()
    expected = [((0.2 * t * cell_losses).softmax(0) @ cell_losses).item() for t in range(1, 31)]
    assert losses == pytest.approx(expected, abs=1e-4)
    assert losses[-1] == pytest.approx(cell_losses.max().item(), abs=1e-3)


def test_the_wasserstein_loss_is_wgan_gp_by_autograd():
    recipe = Recipe(encoder="toy", batch=ROWS, critic_width=8)
    objective, (z_index, conditions, weights) = loss_and_plan(WassersteinIndependence, recipe, critics="one")
    z = torch.randn(2, ROWS, WIDTH, generator=torch.Generator().manual_seed(0))
    for _ in range(200):  # Each call is one power iteration.
        loss = objective(Outputs(None, z, None), z_index, conditions, weights)

    first, last = objective.critics[0].weight[0], objective.critics[2].weight[0]

    def critic(pairs):
        return F.leaky_relu(pairs @ first / torch.linalg.matrix_norm(first, 2), 0.2) @ last

    joint, shuffled = objective.critic_inputs(z, z_index, conditions)[0].chunk(2)
    mixed = joint.lerp(shuffled, objective.mixing_shares).requires_grad_()
    (gradients,) = torch.autograd.grad(critic(mixed).sum(), mixed)
    penalty = (gradients[:, : 2 * WIDTH].norm(dim=1) - 1).square().mean()
    expected = critic(shuffled).mean() - critic(joint).mean() + 10 * penalty
    assert loss.item() == pytest.approx(expected.item(), rel=1e-3)
