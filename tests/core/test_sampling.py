"""Which rows training draws, and how SD-HC+ moves them."""

import pytest
import torch

from sdhc.config import Recipe
from sdhc.data import toy
from sdhc.data.dataset import Rows
from sdhc.methods.method import Stage
from sdhc.methods.sampling import Transport, balance_cells, balance_groups
from sdhc.networks.model import Model
from sdhc.training.feed import Loader
from sdhc.training.job import Job

# Rows in each (mode, nuisance) cell. Modes 0 and 1 have target 0, and the others target 1.
CELL_SIZES = torch.tensor([[3600, 400], [400, 600], [2000, 500], [1000, 1500]])


def labels_and_modes(cell_sizes=CELL_SIZES):
    cell = torch.arange(cell_sizes.numel()).repeat_interleave(cell_sizes.flatten())
    mode = cell // 2
    nuisance = cell % 2
    return torch.stack([mode // 2, nuisance], 1), torch.stack([mode, nuisance], 1)


def joint_shares(labels, weights=None):
    """The distribution of two columns of labels, the second of which is 0 or 1."""
    totals = torch.bincount(labels @ torch.tensor([2, 1]), weights).view(-1, 2).float()
    return totals / totals.sum()


def loader(stage, labels, modes):
    rows = Rows(torch.zeros(len(labels), 2), labels)
    model = Model("toy", torch.Size([2]), [2])
    job = Job(model, stage, Recipe(encoder="toy", batch=100), rows, toy.ATTRIBUTES, modes, ((2, 2), (1, 1)), 0, 1)
    return Loader(job, rows)


def test_balanced_cells_make_mode_and_nuisance_independent_and_keep_the_shares_of_both():
    labels, modes = labels_and_modes()
    before = joint_shares(modes)
    after = joint_shares(modes, balance_cells(labels, modes))
    torch.testing.assert_close(after, torch.outer(before.sum(1), before.sum(0)), atol=0.003, rtol=0)


def test_a_mode_with_an_empty_cell_keeps_its_share():
    labels, modes = labels_and_modes(torch.tensor([[500, 0], [100, 400]]))
    assert joint_shares(modes, balance_cells(labels, modes)).sum(1).tolist() == pytest.approx([0.5, 0.5])


def test_one_stray_row_cannot_stand_for_a_whole_cell():
    labels, modes = labels_and_modes(torch.tensor([[499, 1], [1, 499]]))
    assert joint_shares(modes, balance_cells(labels, modes))[0, 1] < 0.05


def test_balanced_groups_are_equally_likely_but_leave_the_hidden_correlation():
    labels, modes = labels_and_modes()
    weights = balance_groups(labels, modes)
    torch.testing.assert_close(joint_shares(labels, weights), torch.full((2, 2), 0.25))
    cells = joint_shares(modes, weights)
    nuisance_given_mode = cells[:, 1] / cells.sum(1)
    assert nuisance_given_mode[1] - nuisance_given_mode[0] > 0.5


def test_batches_follow_a_stages_weights():
    labels, modes = labels_and_modes()
    drawn = loader(Stage(weigh=balance_groups), labels, modes).next_block(steps=100).index.flatten()
    torch.testing.assert_close(joint_shares(labels[drawn]), torch.full((2, 2), 0.25), atol=0.02, rtol=0)


def test_without_weights_each_epoch_draws_every_row_once_in_a_new_order():
    batches = loader(Stage(), *labels_and_modes(torch.full((4, 2), 30)))
    epochs = torch.cat([batches.next_block(steps).index for steps in (1, 7, 4)]).view(5, 240)
    assert (epochs.sort().values == torch.arange(240)).all()
    assert len(epochs.unique(dim=0)) == 5


def transported(cell_sizes, shift_of_mode):
    """Rows whose first input is their mode and whose second follows the nuisance: before, after, and their labels."""
    labels, modes = labels_and_modes(cell_sizes)
    mode, nuisance = modes.T
    noise = 0.02 * torch.randn(len(mode), 2, generator=torch.Generator().manual_seed(0))
    x = torch.stack([mode, nuisance * torch.tensor(shift_of_mode)[mode]], 1) + noise
    moved = Transport(Rows(x, labels), modes, seed=0)(x[None], torch.arange(len(x))[None], attribute=0)
    return x, moved[0], mode


def test_transport_puts_each_row_under_a_random_nuisance_even_in_an_empty_cell():
    x, moved, mode = transported(torch.tensor([[1000, 0], [200, 800], [500, 500], [300, 700]]), [1.0] * 4)
    is_high = moved[:, 1] > 0.5
    torch.testing.assert_close(moved, torch.stack([x[:, 0], is_high], 1), atol=0.1, rtol=0)
    assert [is_high[mode == value].float().mean() for value in range(4)] == pytest.approx([0.5] * 4, abs=0.06)


def test_transport_hardly_moves_rows_along_a_shift_that_the_modes_disagree_about():
    x, moved, _ = transported(torch.full((4, 2), 500), [3.0, -1.0, 3.0, -1.0])
    assert (moved - x).abs().max() < 0.1
