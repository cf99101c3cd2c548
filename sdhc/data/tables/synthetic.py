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

PopulationKind = Literal["calm", "trap", "hidden"]

# Reported figures use these seeds, and tuning never does. "calm" and "trap" have no hidden correlation; in a trap
# the nuisance moves the features further than the modes do.
REPORTING_SEEDS: dict[PopulationKind, range] = {
    "calm": range(7000, 7020),
    "trap": range(7020, 7040),
    "hidden": range(7040, 7080),
}


MAX_MODES = 4


@dataclass(frozen=True)
class Population:
    """What the rows of one table are drawn from. Arrays are padded to the largest count of modes."""

    rows: int
    group_shares: np.ndarray  # p(target, nuisance)
    mode_weights: np.ndarray  # p(mode | target) without the hidden correlation, shape (classes, modes)
    log_odds: np.ndarray  # what each nuisance value adds to each mode's, shape (classes, nuisances, modes)
    means: np.ndarray  # shape (classes, nuisances, modes, width)
    spreads: np.ndarray  # same shape
    noise: str
    mixing: np.ndarray  # a rotation, then a unit for each column

    @property
    def cor_h(self) -> float:
        """I(mode; nuisance | target) in nats."""
        return _cor_h(self.group_shares, self.mode_weights, self.log_odds)

    def sample(self, seed: int, rows: int | None = None, reverse: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
        """Draw a table with the columns `target`, `nuisance` and `x1`..., and each row's true mode in its class."""
        rng = np.random.default_rng(seed)
        joint = _joint(self.group_shares, self.mode_weights, -self.log_odds if reverse else self.log_odds)
        flat_cells = rng.choice(joint.size, rows or self.rows, p=joint.ravel())
        target, nuisance, mode = np.unravel_index(flat_cells, joint.shape)
        means = self.means[target, nuisance, mode]
        spreads = self.spreads[target, nuisance, mode]
        x = (means + spreads * _unit_noise(rng, self.noise, means.shape)) @ self.mixing
        frame = pd.DataFrame(x, columns=[f"x{i + 1}" for i in range(x.shape[1])])
        frame["target"] = np.char.add("class ", target.astype(str))
        frame["nuisance"] = np.char.add("site ", nuisance.astype(str))
        return frame, mode


def _unit_noise(rng: np.random.Generator, distribution: str, shape: tuple[int, ...]) -> np.ndarray:
    """Noise with mean 0 and variance 1."""
    if distribution == "heavy":
        return rng.standard_t(5, shape) * 0.6**0.5
    if distribution == "skewed":
        return (rng.gamma(4, size=shape) - 4) / 2
    return rng.normal(size=shape)


def population(kind: PopulationKind, seed: int, width: int | None = None) -> Population:
    """Draw a population: 2-5 classes of up to 4 modes, 2-4 nuisance values, 3-50 columns, 1,500-5,000 rows."""
    rng = np.random.default_rng(seed)
    classes = int(rng.choice([2, 2, 3, 4, 5]))
    nuisances = int(rng.choice([2, 2, 3, 4]))
    drawn_width = round(np.exp(rng.uniform(np.log(3), np.log(50))))
    width = width or drawn_width
    min_modes = 2 if kind == "hidden" else 1
    mode_counts = rng.integers(min_modes, MAX_MODES + 1, classes)
    mode_exists = np.arange(MAX_MODES) < mode_counts[:, None]
    mode_weights = rng.uniform(1, 2, (classes, MAX_MODES)) * mode_exists
    group_shares = _group_shares(rng, classes, nuisances)
    if kind == "hidden":
        log_odds = _hidden_log_odds(rng, group_shares, mode_weights)
    else:
        log_odds = np.zeros((classes, nuisances, MAX_MODES))

    shifts = _nuisance_shifts(rng, kind, classes, nuisances, width)
    means = _mode_centres(rng, classes, width)[:, None] + shifts[:, :, None]
    spreads = np.ones_like(means) * rng.uniform(0.7, 1.3, width)
    if rng.random() < 0.4:
        by_mode = rng.uniform(0.8, 1.25, (classes, 1, MAX_MODES, 1))
        by_nuisance = rng.uniform(0.8, 1.25, (nuisances, 1, 1))
        spreads *= by_mode * by_nuisance
    rotation = stats.ortho_group.rvs(width, random_state=rng) if rng.random() < 0.75 else np.eye(width)
    return Population(
        rows=int(rng.integers(1500, 5001)),
        group_shares=group_shares,
        mode_weights=mode_weights,
        log_odds=log_odds,
        means=means,
        spreads=spreads,
        noise=str(rng.choice(["normal", "normal", "heavy", "skewed"])),
        mixing=rotation * 10 ** rng.uniform(-1, 2, width),
    )


def _group_shares(rng: np.random.Generator, classes: int, nuisances: int) -> np.ndarray:
    """p(target, nuisance). Some tables have an attribute correlation: each class favours one nuisance value."""
    shares = np.outer(rng.uniform(1, 2, classes), rng.uniform(1, 2, nuisances))
    if rng.random() < 0.4:
        is_favoured = np.arange(classes)[:, None] % nuisances == np.arange(nuisances)
        shares[is_favoured] *= 3
    return shares / shares.sum()


def _hidden_log_odds(rng: np.random.Generator, group_shares: np.ndarray, mode_weights: np.ndarray) -> np.ndarray:
    """A noisy chequerboard over the cells, scaled to give a hidden correlation from 0.1 to 0.35."""
    shape = (*group_shares.shape, MAX_MODES)
    target, nuisance, mode = np.indices(shape)
    pattern = (target + nuisance + mode) % 2 + rng.normal(0, 0.1, shape)
    cor_h = rng.uniform(0.1, 0.35)
    scale = optimize.brentq(lambda guess: _cor_h(group_shares, mode_weights, guess * pattern) - cor_h, 0, 30)
    return pattern * scale


def _nuisance_shifts(
    rng: np.random.Generator, kind: PopulationKind, classes: int, nuisances: int, width: int
) -> np.ndarray:
    """How far each nuisance value moves each class, shape (classes, nuisances, width)."""
    is_strong = kind == "trap" or (kind == "hidden" and rng.random() < 0.5)
    distance = rng.uniform(6, 14) if is_strong else rng.uniform(0.5, 3)
    directions = _evenly_spaced_points(rng, nuisances, width)
    lengths = 1 + 0.2 * rng.normal(size=(nuisances, 1))
    shifts = np.broadcast_to(distance * directions * lengths, (classes, nuisances, width))
    differs_by_class = rng.random() < 0.3
    if differs_by_class:
        return shifts + 0.3 * distance * rng.normal(size=shifts.shape) / np.sqrt(2 * width)
    return shifts


def _mode_centres(rng: np.random.Generator, classes: int, width: int) -> np.ndarray:
    """Modes of one class lie 4.5-8 noise widths apart and those of two classes overlap, so a shortcut pays."""
    used_width = int(rng.integers(2, min(width - 1, 6) + 1))
    mode_positions = rng.uniform(4.5, 8) * _evenly_spaced_points(rng, MAX_MODES, used_width)
    class_offsets = rng.uniform(1.5, 3) * np.stack(
        [_evenly_spaced_points(rng, classes, used_width) for _ in mode_positions], axis=1
    )
    if classes > 3:
        class_offsets /= 2
    centres = mode_positions + class_offsets
    return np.pad(centres, [(0, 0), (0, 0), (0, width - used_width)])


def _evenly_spaced_points(rng: np.random.Generator, count: int, width: int) -> np.ndarray:
    """Points around the origin whose closest two are 1 apart: the most even of 30 draws."""
    points = max(rng.normal(size=(30, count, width)), key=lambda draw: pdist(draw).min() / pdist(draw).max())
    return (points - points.mean(axis=0)) / pdist(points).min()


def _joint(group_shares: np.ndarray, mode_weights: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """p(target, nuisance, mode)."""
    odds = mode_weights[:, None] * np.exp(log_odds)
    return group_shares[..., None] * odds / odds.sum(axis=2, keepdims=True)


def _cor_h(group_shares: np.ndarray, mode_weights: np.ndarray, log_odds: np.ndarray) -> float:
    joint = _joint(group_shares, mode_weights, log_odds)
    independent = group_shares[..., None] * joint.sum(axis=1, keepdims=True) / group_shares.sum(axis=1)[:, None, None]
    return float(special.rel_entr(joint, independent).sum())
