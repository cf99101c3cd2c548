"""The toy set (Appendix G.1): x1 is the mode's place on a line, and x2 is the nuisance."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from sdhc.config import DataConfig, Recipe
from sdhc.data.constructed import Items, construct
from sdhc.data.correlation import Correlation, two_valued
from sdhc.data.dataset import NUISANCE, Attribute, Dataset, DataSpec
from sdhc.randomness import stream

CENTRES = torch.tensor([0.0, 2, 4, 1, 3, 5])
"""Each mode's place on x1: first the modes of class A, then those of class B."""
MODES_PER_CLASS = 3
ROWS = (3000, 750, 12000)
"""For training, validation and the test."""
_GRID_STEP = 5e-4
PAPER_TABLES = {
    8: two_valued(0.5, 0.5, 0.5, 0.5, 0.5, 0.5),
    9: two_valued(0.6, 0.3, 0.6, 0.5, 0.6, 0.4),
    10: two_valued(0.7, 0.2, 0.6, 0.4, 0.7, 0.4),
    11: two_valued(0.8, 0.1, 0.6, 0.3, 0.8, 0.4),
    12: two_valued(0.9, 0.0, 0.6, 0.2, 0.9, 0.4),
    13: two_valued(1.0, 0.0, 0.5, 0.1, 1.0, 0.4),
}
ATTRIBUTES = (
    Attribute("class", ("A", "B"), scored=True, multimodal=True, modes=("A1", "A2", "A3", "B1", "B2", "B3")),
    Attribute("height", ("low", "high")),
)


def true_boundaries(sigma: float) -> np.ndarray:
    """Where the best classifier that sees only x1 changes its answer."""
    x = np.arange(-2, 7, _GRID_STEP) + _GRID_STEP / 2
    log_densities = -0.5 * ((x[:, None] - CENTRES.numpy()) / max(sigma, 1e-3)) ** 2
    class_a = np.logaddexp.reduce(log_densities[:, :MODES_PER_CLASS], axis=1)
    class_b = np.logaddexp.reduce(log_densities[:, MODES_PER_CLASS:], axis=1)
    before_change = np.flatnonzero(np.diff(class_b > class_a))
    return x[before_change] + _GRID_STEP / 2


def limit(sigma: float) -> float:
    """The best accuracy from x1 alone. The classes mirror each other, so the first one's accuracy serves."""
    edges = np.concatenate([[-np.inf], true_boundaries(sigma), [np.inf]])
    z_scores = (edges[:, None] - CENTRES.numpy()[:MODES_PER_CLASS]) / max(sigma, 1e-9)
    mass_by_interval = np.diff(ndtr(z_scores), axis=0)
    classified_as_a = mass_by_interval[::2]
    return float(classified_as_a.sum() / MODES_PER_CLASS)


def _render(stored: Tensor, labels: Tensor, _noise: Tensor | None) -> Tensor:
    x1, x2_noise = stored.unbind(dim=1)
    return torch.stack([x1, x2_noise + labels[:, NUISANCE]], dim=1)


def build(config: DataConfig, seed: int) -> Dataset:
    assert config.sigma is not None and config.table is not None
    sigma = config.sigma
    generator = stream(seed, "toy")

    def items(rows: int) -> Items:
        modes = torch.arange(rows) % len(CENTRES)
        points = sigma * torch.randn(rows, 2, generator=generator)
        points[:, 0] += CENTRES[modes]
        return Items(points, modes)

    train, validation, test = map(items, ROWS)
    return construct(ATTRIBUTES, (train, validation, test), config.table, _render, seed, limits=(limit(sigma),))


TOY = DataSpec(
    "Toy",
    build,
    quick=Recipe(
        encoder="toy",
        steps=270,
        batch=96,
        rate=0.08,
        critic_rate=0.015,
        critic_width=16,
        mode_weight=1.5,
        strength=20,
        weight_decay=0.05,
    ),
    paper=Recipe.paper("toy-paper", batch=64, mode_weight=0.5, critic_steps=2, critic_rate=7e-4),
    modes=MODES_PER_CLASS,
    kind="points",
    summary="Six clusters on a line, the two classes taking turns. Height is the nuisance.",
    attributes=ATTRIBUTES,
    sigma=0.2,
    strengths={"a-cmi": 0.3, "dts": 1, "hfs": 0.3, "ide-vc": 1, "mi": 10, "mmd": 10},
    correlation=Correlation(tuple(PAPER_TABLES.values()), headline=0.28),
)
