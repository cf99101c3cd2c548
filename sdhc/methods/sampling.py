"""Which rows a stage draws, and how it alters them. SD-HC+ is `balance_cells` together with `Transport`."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from sdhc.data.dataset import NUISANCE, TARGET, Rows
from sdhc.randomness import stream

PRIOR_COUNT = 10
"""Added to each cell's size before inverting it, so that a few misfiled rows cannot stand for a whole cell."""
DISAGREEMENT_WEIGHT = 10
"""Disagreement between modes that is a tenth of a shift's variance halves the shift."""
MAX_SHIFT_ROWS = 8192
MAX_SHIFT_FLOATS = 2**24
"""Shifts are fitted on a sample of at most so many rows, and so many input values."""
CORRUPTED_SHARE = 0.2

Weigh = Callable[[Tensor, Tensor], Tensor]
"""Labels and modes, each (rows, attributes), to each row's sampling weight."""
Alter = Callable[[Tensor, Tensor, int], Tensor]
"""A block's inputs (steps, rows, ...), its row numbers (steps, rows) and an attribute, to that encoder's inputs."""


def joint_codes(labels: Tensor) -> Tensor:
    """One number, from 0 up, for each distinct row of labels."""
    codes, *other_columns = labels.T
    for column in other_columns:
        codes = codes * (column.max() + 1) + column
    _, compact_codes = codes.unique(return_inverse=True)
    return compact_codes


def _group_totals(codes: Tensor, weights: Tensor | None = None) -> Tensor:
    """For each row, how many rows share its code, or their total weight."""
    return torch.bincount(codes, weights)[codes].double()


def balance_groups(labels: Tensor, modes: Tensor) -> Tensor:
    """Every visible (target, nuisance) group is drawn equally often."""
    return 1 / _group_totals(joint_codes(labels))


def balance_cells(labels: Tensor, modes: Tensor) -> Tensor:
    """Weights p(a2) / p(a2 | mode), which make the nuisance independent of the mode. Each mode keeps its share."""
    mode = modes[:, TARGET]
    nuisance = joint_codes(labels[:, NUISANCE:])
    cell = joint_codes(torch.stack([mode, nuisance], 1))
    weights = _group_totals(nuisance) / (_group_totals(cell) + PRIOR_COUNT)
    return weights * _group_totals(mode) / _group_totals(mode, weights)


class Transport:
    """Moves a row to where it would lie under a random row's nuisance: do(a_-k), as far as that is a shift.

    The shift of each nuisance value is a least-squares fit of x = centre[mode] + shift[nuisance], so it is learnt
    from differences within modes and pooled over them. That lets it fill cells that have no rows.
    """

    def __init__(self, rows: Rows, modes: Tensor, seed: int) -> None:
        self.generator = stream(seed, "transport")
        self.device = rows.labels.device
        self.modes = modes.to(self.device)
        self.mode_counts = (modes.amax(0) + 1).tolist()
        sample_size = min(MAX_SHIFT_ROWS, MAX_SHIFT_FLOATS // rows.shape.numel())
        sample = torch.randperm(len(rows), generator=self.generator)[:sample_size]
        x = rows.read(sample.to(self.device), self.generator).flatten(1).cpu()
        self.sample_x = x - x.mean(0)
        self.sample_modes = modes[sample]
        self.shifts: dict[int, dict[int, Tensor]] = {}

    def __call__(self, x: Tensor, index: Tensor, attribute: int) -> Tensor:
        if attribute not in self.shifts:
            fitted = _fit_shifts(self.sample_x, self.sample_modes, self.mode_counts, attribute)
            self.shifts[attribute] = {other: shifts.to(self.device) for other, shifts in fitted.items()}
        donors = torch.randint(len(self.modes), index.shape, generator=self.generator).to(index.device)
        for other, shifts in self.shifts[attribute].items():
            source = F.one_hot(self.modes[index, other], len(shifts))
            destination = F.one_hot(self.modes[donors, other], len(shifts))
            x = x + ((destination - source).float() @ shifts).view_as(x)
        return x


def _fit_shifts(x: Tensor, modes: Tensor, mode_counts: list[int], attribute: int) -> dict[int, Tensor]:
    """For each other attribute, the shift of each of its values, by ridge regression of x on all the one-hot modes."""
    one_hots = [F.one_hot(column, count) for column, count in zip(modes.T, mode_counts, strict=True)]
    design = torch.cat(one_hots, 1).float()
    # Only the shifts are shrunk, so what the mode and the nuisance could both explain goes to the mode.
    ridge = torch.cat([torch.full((count,), 1e-6 if k == attribute else 1.0) for k, count in enumerate(mode_counts)])
    gram = (design.T @ design).double() + ridge.double().diag()
    coefficients = torch.linalg.solve(gram, (design.T @ x).double()).float()
    residuals = x - design @ coefficients
    shifts = {}
    for other, fitted in enumerate(coefficients.split(mode_counts)):
        if other != attribute:
            cells = joint_codes(modes[:, [attribute, other]])
            shifts[other] = _shrink_where_modes_disagree(fitted, modes[:, other], residuals, cells)
    return shifts


def _shrink_where_modes_disagree(shifts: Tensor, nuisance: Tensor, residuals: Tensor, cells: Tensor) -> Tensor:
    """Shrink the shifts along directions in which the cells' mean residuals are larger than chance would make them.

    There, the difference between nuisance values is no shift, or it comes from modes that were not told apart.
    """
    cell_sizes = torch.bincount(cells)[:, None]
    cell_sums = residuals.new_zeros(len(cell_sizes), residuals.shape[1]).index_add_(0, cells, residuals)
    _, singular_values, directions = torch.linalg.svd(cell_sums / cell_sizes.sqrt(), full_matrices=False)
    chance_level = 2 * len(cell_sizes) * (residuals @ directions.T).var(0)
    disagreement = (singular_values.square() - chance_level).clamp_min(0) / len(cells)
    components = shifts @ directions.T
    shift_variance = components[nuisance].var(0)
    total_variance = DISAGREEMENT_WEIGHT * disagreement + shift_variance + 1e-12
    removed = components * DISAGREEMENT_WEIGHT * disagreement / total_variance
    return shifts - removed @ directions


class Corrupt:
    """A view for InfoNCE that suits any data: a fifth of the input's values come from another row of the batch."""

    def __init__(self, rows: Rows, modes: Tensor, seed: int) -> None:
        self.generator = stream(seed, "views")

    def __call__(self, x: Tensor, index: Tensor, attribute: int) -> Tensor:
        keep = torch.rand(x.shape[1:], generator=self.generator) > CORRUPTED_SHARE
        previous_row = x.roll(1, dims=1)
        return torch.where(keep.to(x.device), x, previous_row)
