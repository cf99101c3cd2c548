"""Data whose nuisance we choose: any item can be rendered under any nuisance value."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sdhc.config import Probabilities
from sdhc.data.correlation import TEST_SHIFTS, shifted
from sdhc.data.dataset import TARGET, TESTS, Attribute, Dataset, Render, Rows, Split
from sdhc.randomness import stream


@dataclass(frozen=True)
class Items:
    """Points, digits or dogs whose modes are known, before they are given a nuisance."""

    stored: Tensor
    modes: Tensor


def construct(
    attributes: tuple[Attribute, ...],
    splits: tuple[Items, Items, Items],
    table: Probabilities,
    render: Render,
    seed: int,
    noise: int = 0,
    limits: tuple[float, ...] = (),
) -> Dataset:
    """Draw the training and validation nuisances from the table, and lay out the test items under every value.

    Tests 1-3 (Appendix G.2) are weightings of those same rows. That is the expectation of the paper's sampled
    test sets, without their sampling error.

    Args:
        attributes: The target, with its modes named, and the nuisance.
        splits: Training, validation and test items.
        table: p(nuisance | mode).
        render: Makes inputs from stored items.
        seed: For the nuisances and the noise.
        noise: How many uniform draws `render` needs for a row.
        limits: See `Dataset`.
    """
    generator = stream(seed, "nuisance")
    modes_per_target = len(table) // len(attributes[TARGET].values)
    nuisance_count = len(table[0])

    def as_split(items: Items, nuisance: Tensor, copies: int = 1, fresh_noise: bool = False) -> Split:
        """The copies of an item share its noise, so that they differ in the nuisance alone."""
        stored = torch.cat([items.stored] * copies)
        modes = items.modes.repeat(copies)
        labels = torch.stack([modes // modes_per_target, nuisance], dim=1)
        draws = None
        if noise > 0:
            draws = torch.rand(len(items.modes), noise, generator=generator).repeat(copies, 1)
        rows = Rows(stored, labels, render, noise=draws, fresh=fresh_noise)
        return Split(rows, true_modes=torch.stack([modes, nuisance], dim=1))

    train_items, validation_items, test_items = splits
    train = as_split(train_items, _draw_nuisance(table, train_items.modes, generator), fresh_noise=noise > 0)
    validation = as_split(validation_items, _draw_nuisance(table, validation_items.modes, generator))
    test_nuisance = torch.arange(nuisance_count).repeat_interleave(len(test_items.modes))
    test = as_split(test_items, test_nuisance, copies=nuisance_count)
    tests = _test_weights(table, test_items.modes, test_nuisance)
    return Dataset(attributes, train, validation, test, tests, twins=nuisance_count, limits=limits)


def _draw_nuisance(table: Probabilities, modes: Tensor, generator: torch.Generator) -> Tensor:
    """A draw from p(nuisance | mode) for each item, by inverting the cumulative distribution."""
    thresholds = torch.tensor(table).cumsum(dim=1)[modes, :-1]
    uniform = torch.rand(len(modes), 1, generator=generator)
    return (uniform >= thresholds).sum(dim=1)


def _test_weights(table: Probabilities, item_modes: Tensor, nuisance: Tensor) -> dict[str, Tensor]:
    """For each test, a weight for each row: its cell's p(nuisance | mode), shared equally among the cell's rows."""
    modes = item_modes.repeat(len(table[0]))
    share_of_cell = 1 / torch.bincount(item_modes)[modes].double()
    return {
        name: torch.tensor(shifted(table, shift))[modes, nuisance] * share_of_cell
        for name, shift in zip(TESTS, TEST_SHIFTS, strict=True)
    }
