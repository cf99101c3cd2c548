"""Four attributes (Appendix A.5): a1 and a2 have modes as the toy target does, and a3 and a4 have none."""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor

from sdhc.config import DataConfig
from sdhc.data import toy
from sdhc.data.dataset import TESTS, Attribute, Dataset, DataSpec, Rows, Split
from sdhc.randomness import stream

ROWS = (6000, 1500)
"""For training and validation."""
TEST_ROWS_PER_CELL = 100
JOINT_SHAPE = (6, 6, 2, 2)
"""How many values m1, m2, a3 and a4 have."""
TEST_DIRECTIONS = (1, 0, -1)
_FITTING_ROUNDS = 20
COUPLINGS = (0.77, 1.68, 1.25, 0.01, 0.59)
"""Of m1-a2, m1-a4, m2-a3, a2-a4 and a3-a4, solved for the five mutual informations that the paper states."""
ATTRIBUTES = (
    Attribute("a1", ("0", "1"), scored=True, multimodal=True, modes=tuple("012345")),
    Attribute("a2", ("0", "1"), scored=True, multimodal=True, modes=tuple("012345")),
    Attribute("a3", ("0", "1"), scored=True),
    Attribute("a4", ("0", "1"), scored=True),
)


def joint(direction: float = 1.0, couplings: tuple[float, ...] = COUPLINGS) -> np.ndarray:
    """p(m1, m2, a3, a4): log-linear in five couplings, with uniform margins. Direction 0 is test 2, and -1 test 3."""
    m1, m2, a3, a4 = np.indices(JOINT_SHAPE)
    a2 = m2 // toy.MODES_PER_CLASS
    a2_sign, a3_sign, a4_sign = (2 * value - 1 for value in (a2, a3, a4))
    mode_sign = np.array([1, -1, 0, -1, 1, 0])  # They cancel within each class, which hides the correlation.
    interactions = (
        mode_sign[m1] * a2_sign,
        mode_sign[m1] * a4_sign,
        mode_sign[m2] * a3_sign,
        a2_sign * a4_sign,
        a3_sign * a4_sign,
    )
    terms = [coupling * interaction for coupling, interaction in zip(couplings, interactions, strict=True)]
    return _with_uniform_margins(np.exp(direction * np.sum(terms, axis=0)))


def _with_uniform_margins(p: np.ndarray) -> np.ndarray:
    """Iterative proportional fitting."""
    axes = range(p.ndim)
    for _ in range(_FITTING_ROUNDS):
        for axis in axes:
            other_axes = tuple(other for other in axes if other != axis)
            p = p / p.sum(other_axes, keepdims=True)
    return p / p.sum()


def build(config: DataConfig, seed: int) -> Dataset:
    assert config.sigma is not None
    sigma = config.sigma
    generator = stream(seed, "toy4")
    joints = [torch.tensor(joint(direction)).flatten() for direction in TEST_DIRECTIONS]
    training_joint = joints[0]
    modes_per_value = torch.tensor([toy.MODES_PER_CLASS, toy.MODES_PER_CLASS, 1, 1])

    def as_split(cells: Tensor) -> Split:
        modes = torch.tensor(np.stack(np.unravel_index(cells.numpy(), JOINT_SHAPE), axis=1))
        m1, m2, a3, a4 = modes.unbind(dim=1)
        centres = torch.stack([toy.CENTRES[m1], toy.CENTRES[m2], a3, a4], dim=1)
        x = centres + sigma * torch.randn(centres.shape, generator=generator)
        return Split(Rows(x, labels=modes // modes_per_value), true_modes=modes)

    def draw_split(rows: int) -> Split:
        return as_split(torch.multinomial(training_joint, rows, replacement=True, generator=generator))

    train, validation = map(draw_split, ROWS)
    test_cells = torch.arange(len(training_joint)).repeat(TEST_ROWS_PER_CELL)
    tests = {name: p[test_cells] for name, p in zip(TESTS, joints, strict=True)}
    multimodal_limit = toy.limit(sigma)
    unimodal_limit = float(ndtr(0.5 / max(sigma, 1e-9)))
    limits = (multimodal_limit, multimodal_limit, unimodal_limit, unimodal_limit)
    return Dataset(ATTRIBUTES, train, validation, as_split(test_cells), tests, limits=limits)


TOY4 = DataSpec(
    "Toy, four attributes",
    build,
    quick=toy.TOY.quick.replace(steps=400),
    paper=toy.TOY.paper,
    modes=3,
    kind="table",
    summary="Four correlated attributes, one for each axis. The first two have three modes under each value.",
    attributes=ATTRIBUTES,
    sigma=0.2,
    strengths=toy.TOY.strengths,
)
