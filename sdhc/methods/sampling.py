"""Which rows a stage draws, and how it alters them. SD-HC+ is the two functions `balance_cells` and `Transport`."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from sdhc.data.dataset import Rows
from sdhc.randomness import stream

PRIOR_ROWS = 10
"""Added to each cell's size before inverting it, so that a few misfiled rows cannot stand for a whole cell."""
MOVED_SHARE = 0.5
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
    mode, nuisance = modes[:, 0], joint_codes(labels[:, 1:])
    weights = _sizes(nuisance) / (_sizes(joint_codes(torch.stack([mode, nuisance], 1))) + PRIOR_ROWS)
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
        sample = sample.to(self.modes.device)
        sizes = (modes.amax(0) + 1).tolist()
        design = torch.cat([torch.eye(n).to(sample.device)[self.modes[sample, k]] for k, n in enumerate(sizes)], 1)
        x = rows.read(sample, self.generator).flatten(1)
        gram, moments = (design.T @ design).double(), (design.T @ (x - x.mean(0))).double()
        self.shifts: dict[int, tuple[Tensor, ...]] = {}
        self.system = gram, moments, sizes

    def _shifts(self, attribute: int) -> tuple[Tensor, ...]:
        if attribute not in self.shifts:
            gram, moments, sizes = self.system
            # Only the shifts are shrunk, so what the mode and the nuisance could both explain goes to the mode.
            ridge = torch.cat([torch.full((n,), 1e-6 if k == attribute else 1.0) for k, n in enumerate(sizes)])
            self.shifts[attribute] = torch.linalg.solve(gram + ridge.to(gram).diag(), moments).float().split(sizes)
        return self.shifts[attribute]

    def __call__(self, x: Tensor, index: Tensor, attribute: int) -> Tensor:
        donors = torch.randint(len(self.modes), index.shape, generator=self.generator).to(index.device)
        moved = x.clone()
        for k, shifts in enumerate(self._shifts(attribute)):
            if k != attribute:
                change = torch.eye(len(shifts), device=x.device)
                moved += ((change[self.modes[donors, k]] - change[self.modes[index, k]]) @ shifts).view_as(x)
        return moved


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
