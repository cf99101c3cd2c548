"""Tables whose modes and hidden correlation are known, for measuring the audit.

A seed fixes everything: the size, the counts of classes, modes and nuisance values, the geometry and the noise.
Many tables break the mixture that discovery fits, as real ones do: heavy or skewed noise, a spread that depends on
the mode and the nuisance, and a nuisance that moves each class its own way.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from scipy.spatial.distance import pdist

Kind = Literal["calm", "trap", "hidden"]

# Reported figures use these seeds, and tuning never does. "calm" and "trap" have no hidden correlation; in a trap
# the nuisance moves the features further than the modes do.
REPORTING_SEEDS: dict[Kind, range] = {
    "calm": range(7000, 7020),
    "trap": range(7020, 7040),
    "hidden": range(7040, 7080),
}


@dataclass(frozen=True)
class Population:
    """What the rows of one table are drawn from. Arrays are padded to the largest count of modes."""

    rows: int
    cells: np.ndarray  # p(target, nuisance)
    weights: np.ndarray  # p(mode | target) before the tilt, shape (classes, modes)
    tilt: np.ndarray  # the log-odds that tie modes to nuisance values, shape (classes, nuisances, modes)
    means: np.ndarray  # shape (classes, nuisances, modes, width)
    spreads: np.ndarray  # same shape
    noise: str
    mixing: np.ndarray  # a rotation, then a unit for each column

    @property
    def cor_h(self) -> float:
        """I(mode; nuisance | target) in nats."""
        return _cor_h(self.cells, self.weights, self.tilt)

    def sample(self, seed: int, rows: int | None = None, reverse: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
        """Draw a table with the columns `target`, `nuisance` and `x1`..., and each row's true mode in its class."""
        rng = np.random.default_rng(seed)
        joint = _joint(self.cells, self.weights, -self.tilt if reverse else self.tilt)
        cell = np.unravel_index(rng.choice(joint.size, rows or self.rows, p=joint.ravel()), joint.shape)
        shape = self.means[cell].shape
        if self.noise == "heavy":
            noise = rng.standard_t(5, shape) * 0.6**0.5
        elif self.noise == "skewed":
            noise = (rng.gamma(4, size=shape) - 4) / 2
        else:
            noise = rng.normal(size=shape)
        x = (self.means[cell] + self.spreads[cell] * noise) @ self.mixing
        frame = pd.DataFrame(x, columns=[f"x{i + 1}" for i in range(shape[1])])
        frame["target"] = np.char.add("class ", cell[0].astype(str))
        frame["nuisance"] = np.char.add("site ", cell[1].astype(str))
        return frame, cell[2]


def population(kind: Kind, seed: int, width: int | None = None) -> Population:
    """Draw a population: 2-5 classes of up to 4 modes, 2-4 nuisance values, 3-50 columns, 1,500-5,000 rows."""
    rng = np.random.default_rng(seed)
    classes = int(rng.choice([2, 2, 3, 4, 5]))
    nuisances = int(rng.choice([2, 2, 3, 4]))
    drawn_width = round(np.exp(rng.uniform(np.log(3), np.log(50))))
    width = width or drawn_width
    counts = rng.integers(2 if kind == "hidden" else 1, 5, classes)
    weights = rng.uniform(1, 2, (classes, 4)) * (np.arange(4) < counts[:, None])
    cells = np.outer(rng.uniform(1, 2, classes), rng.uniform(1, 2, nuisances))
    if rng.random() < 0.4:  # an attribute correlation
        cells *= 1 + 2 * (np.arange(classes)[:, None] % nuisances == np.arange(nuisances))
    cells /= cells.sum()

    tilt = np.zeros((classes, nuisances, 4))
    if kind == "hidden":
        target, nuisance, mode = np.indices(tilt.shape)
        favoured = (target + nuisance + mode) % 2 + rng.normal(0, 0.1, tilt.shape)
        cor_h = rng.uniform(0.1, 0.35)
        tilt = favoured * optimize.brentq(lambda t: _cor_h(cells, weights, t * favoured) - cor_h, 0, 30)

    strong = kind == "trap" or (kind == "hidden" and rng.random() < 0.5)
    reach = rng.uniform(6, 14) if strong else rng.uniform(0.5, 3)
    shifts = reach * _spaced(rng, nuisances, width) * (1 + 0.2 * rng.normal(size=(nuisances, 1)))
    shifts = np.broadcast_to(shifts, (classes, nuisances, width))
    if rng.random() < 0.3:  # each class answers the nuisance its own way
        shifts = shifts + 0.3 * reach * rng.normal(size=shifts.shape) / np.sqrt(2 * width)
    means = _centres(rng, classes, width)[:, None] + shifts[:, :, None]

    spreads = np.ones_like(means) * rng.uniform(0.7, 1.3, width)
    if rng.random() < 0.4:
        spreads *= rng.uniform(0.8, 1.25, (classes, 1, 4, 1)) * rng.uniform(0.8, 1.25, (nuisances, 1, 1))
    rotation = stats.ortho_group.rvs(width, random_state=rng) if rng.random() < 0.75 else np.eye(width)
    return Population(
        rows=int(rng.integers(1500, 5001)),
        cells=cells,
        weights=weights,
        tilt=tilt,
        means=means,
        spreads=spreads,
        noise=str(rng.choice(["normal", "normal", "heavy", "skewed"])),
        mixing=rotation * 10 ** rng.uniform(-1, 2, width),
    )


def _centres(rng: np.random.Generator, classes: int, width: int) -> np.ndarray:
    """Modes of one class lie 4.5-8 noise widths apart and those of two classes overlap, so a shortcut pays."""
    span = int(rng.integers(2, min(width - 1, 6) + 1))
    sites = rng.uniform(4.5, 8) * _spaced(rng, 4, span)
    offsets = rng.uniform(1.5, 3) * np.stack([_spaced(rng, classes, span) for _ in sites], axis=1)
    centres = sites + offsets / 2 ** (classes > 3)
    return np.pad(centres, [(0, 0), (0, 0), (0, width - span)])


def _spaced(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    """Points around the origin whose closest two are 1 apart: the most even of 30 draws."""
    points = max(rng.normal(size=(30, count, width)), key=lambda draw: pdist(draw).min() / pdist(draw).max())
    return (points - points.mean(axis=0)) / pdist(points).min()


def _joint(cells: np.ndarray, weights: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    odds = weights[:, None] * np.exp(tilt)
    return cells[..., None] * odds / odds.sum(axis=2, keepdims=True)


def _cor_h(cells: np.ndarray, weights: np.ndarray, tilt: np.ndarray) -> float:
    joint = _joint(cells, weights, tilt)
    independent = cells[..., None] * joint.sum(axis=1, keepdims=True) / cells.sum(axis=1)[:, None, None]
    return float(special.rel_entr(joint, independent).sum())
