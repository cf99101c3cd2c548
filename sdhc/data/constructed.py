"""Data whose nuisance we choose: any item can be rendered under any nuisance value."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sdhc.config import Probabilities
from sdhc.data.correlation import shifted
from sdhc.data.dataset import TESTS, Attribute, Dataset, Render, Rows, Split
from sdhc.randomness import stream


@dataclass(frozen=True)
class Items:
    """Things with a mode, before they are given a nuisance."""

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

    Tests 1-3 (Appendix G.2) are weightings of that one panel. That is the expectation of the paper's sampled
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
    probabilities = torch.tensor(table)
    each = len(table) // len(attributes[0].values)
    values = len(table[0])

    def split(items: Items, nuisance: Tensor, copies: int = 1, fresh: bool = False) -> Split:
        stored = torch.cat([items.stored] * copies)
        modes = items.modes.repeat(copies)
        draws = torch.rand(len(items.modes), noise, generator=generator).repeat(copies, 1) if noise else None
        rows = Rows(stored, torch.stack([modes // each, nuisance], 1), render, draws, fresh and noise > 0)
        return Split(rows, torch.stack([modes, nuisance], 1))

    def drawn(items: Items) -> Tensor:
        draws = torch.rand(len(items.modes), 1, generator=generator)
        return (draws >= probabilities.cumsum(1)[items.modes, :-1]).sum(1)

    train, validation, test = splits
    modes = test.modes.repeat(values)
    every = torch.arange(values).repeat_interleave(len(test.modes))
    share = 1 / torch.bincount(test.modes)[modes].double()
    tests = {name: torch.tensor(shifted(table, at / 2))[modes, every] * share for at, name in enumerate(TESTS)}
    parts = split(train, drawn(train), fresh=True), split(validation, drawn(validation)), split(test, every, values)
    return Dataset(attributes, *parts, tests, twins=values, limits=limits)
