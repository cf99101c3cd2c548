"""Which rows a stage draws, and how it alters them. SD-HC+ is the two functions `balance_cells` and `Transport`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.data.dataset import Rows
from sdhc.randomness import stream

PRIOR_COUNT = 10
"""Added to each cell's size before inverting it, so that a few misfiled rows cannot stand for a whole cell."""
DISAGREEMENT_WEIGHT = 10
"""Disagreement between modes that is a tenth of a shift's size halves the shift."""
SHIFT_ROWS = 8192

Weigh = Callable[[Tensor, Tensor], Tensor]
"""Labels and modes, each (rows, attributes), to the chance of drawing each row."""
Alter = Callable[[Tensor, Tensor, int], Tensor]
"""A block's inputs (steps, rows, ...), its row numbers (steps, rows) and an attribute, to that encoder's inputs."""


def joint_codes(labels: Tensor) -> Tensor:
    """One number, from 0 up, for each distinct row of labels."""
    codes = labels[:, 0]
    for column in labels.T[1:]:
        codes = codes * (column.max() + 1) + column
    return codes.unique(return_inverse=True)[1]


def _sizes(codes: Tensor, weights: Tensor | None = None) -> Tensor:
    return torch.bincount(codes, weights)[codes].double()


def balance_groups(labels: Tensor, modes: Tensor) -> Tensor:
    """Every visible (target, nuisance) group is drawn equally often."""
    return 1 / _sizes(joint_codes(labels))


def balance_cells(labels: Tensor, modes: Tensor) -> Tensor:
    """Weights p(a2) / p(a2 | mode), which make the nuisance independent of the mode. Each mode keeps its share."""
    mode = modes[:, 0]
    nuisance = joint_codes(labels[:, 1:])
    weights = _sizes(nuisance) / (_sizes(joint_codes(torch.stack([mode, nuisance], 1))) + PRIOR_COUNT)
    return weights * _sizes(mode) / _sizes(mode, weights)


class Transport:
    """Moves a row to where it would lie under another row's nuisance: do(a_-k), as far as that is a shift.

    The shift of each nuisance value is a least-squares fit of x = centre[mode] + shift[nuisance], so it is learnt
    from differences within modes and pooled over them. That lets it fill cells that have no rows.
    """

    def __init__(self, rows: Rows, modes: Tensor, seed: int) -> None:
        self.generator = stream(seed, "transport")
        self.modes = modes.to(rows.labels.device)
        sample = torch.randperm(len(rows), generator=self.generator)[: min(SHIFT_ROWS, 2**24 // rows.shape.numel())]
        x = rows.read(sample.to(self.modes.device), self.generator).flatten(1).cpu()
        self.shifts = cache(
            partial(_shifts, x - x.mean(0), modes[sample], (modes.amax(0) + 1).tolist(), rows.labels.device)
        )

    def __call__(self, x: Tensor, index: Tensor, attribute: int) -> Tensor:
        donors = torch.randint(len(self.modes), index.shape, generator=self.generator).to(index.device)
        for k, shifts in self.shifts(attribute).items():
            own, theirs = (F.one_hot(self.modes[rows, k], len(shifts)) for rows in (index, donors))
            x = x + ((theirs - own).float() @ shifts).view_as(x)
        return x


def _shifts(x: Tensor, modes: Tensor, sizes: list[int], device: torch.device, attribute: int) -> dict[int, Tensor]:
    """For each other attribute, the shift of each of its values."""
    design = torch.cat([F.one_hot(column, size) for column, size in zip(modes.T, sizes, strict=True)], 1).float()
    # Only the shifts are shrunk, so what the mode and the nuisance could both explain goes to the mode.
    ridge = torch.cat([torch.full((size,), 1e-6 if k == attribute else 1.0) for k, size in enumerate(sizes)])
    fitted = torch.linalg.solve((design.T @ design).double() + ridge.double().diag(), (design.T @ x).double()).float()
    residuals = x - design @ fitted
    return {
        k: _agreed(shifts, modes[:, k], residuals, joint_codes(modes[:, [attribute, k]])).to(device)
        for k, shifts in enumerate(fitted.split(sizes))
        if k != attribute
    }


def _agreed(shifts: Tensor, values: Tensor, residuals: Tensor, cells: Tensor) -> Tensor:
    """Shrink the shifts along directions in which the modes disagree about them by more than chance.

    There, the difference between nuisance values is no shift, or it comes from modes that were not told apart.
    """
    counts = torch.bincount(cells)[:, None]
    sums = residuals.new_zeros(len(counts), residuals.shape[1]).index_add_(0, cells, residuals)
    _, misfits, directions = torch.linalg.svd(sums / counts.sqrt(), full_matrices=False)
    excess = (misfits.square() - 2 * len(counts) * (residuals @ directions.T).var(0)).clamp_min(0) / len(cells)
    along = shifts @ directions.T
    return (
        shifts
        - (along * DISAGREEMENT_WEIGHT * excess / (DISAGREEMENT_WEIGHT * excess + along[values].var(0) + 1e-12))
        @ directions
    )


@dataclass
class Corrupt:
    """A view for InfoNCE that suits any data: a fifth of the input's values come from another row of the batch."""

    rows: Rows
    modes: Tensor
    seed: int

    def __post_init__(self) -> None:
        self.generator = stream(self.seed, "views")

    def __call__(self, x: Tensor, index: Tensor, attribute: int) -> Tensor:
        kept = torch.rand(x.shape[1:], generator=self.generator) > 0.2
        return x.where(kept.to(x.device), x.roll(1, 1))
