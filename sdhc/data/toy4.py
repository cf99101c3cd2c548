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
TEST_ROWS_A_CELL = 100
COUPLINGS = (0.77, 1.68, 1.25, 0.01, 0.59)
"""Of m1-a2, m1-a4, m2-a3, a2-a4 and a3-a4, solved for the five mutual informations that the paper states."""
ATTRIBUTES = tuple(
    Attribute(f"a{k}", ("0", "1"), scored=True, multimodal=k < 3, modes=tuple("012345") if k < 3 else ())
    for k in (1, 2, 3, 4)
)


def joint(direction: float = 1.0, couplings: tuple[float, ...] = COUPLINGS) -> np.ndarray:
    """p(m1, m2, a3, a4): log-linear in five couplings, with uniform margins. Direction 0 is test 2, and -1 test 3."""
    m1, m2, a3, a4 = np.indices((6, 6, 2, 2))
    a2 = 2 * (m2 // 3) - 1
    a3 = 2 * a3 - 1
    a4 = 2 * a4 - 1
    lean = np.array([1, -1, 0, -1, 1, 0])
    pairs = (lean[m1] * a2, lean[m1] * a4, lean[m2] * a3, a2 * a4, a3 * a4)
    weighted = [weight * pair for weight, pair in zip(couplings, pairs, strict=True)]
    p = np.exp(direction * np.sum(weighted, axis=0))
    for axis in list(range(4)) * 20:
        p = p / p.sum(tuple({0, 1, 2, 3} - {axis}), keepdims=True)
    return p / p.sum()


def build(config: DataConfig, seed: int) -> Dataset:
    assert config.sigma is not None
    sigma = config.sigma
    generator = stream(seed, "toy4")
    tables = [torch.tensor(joint(direction)).flatten() for direction in (1, 0, -1)]

    def split(cells: Tensor) -> Split:
        modes = torch.tensor(np.stack(np.unravel_index(cells.numpy(), (6, 6, 2, 2)), 1))
        places = torch.cat([toy.CENTRES[modes[:, :2]], modes[:, 2:]], 1)
        x = places + sigma * torch.randn(places.shape, generator=generator)
        return Split(Rows(x, modes // torch.tensor([3, 3, 1, 1])), modes)

    train, validation = (split(torch.multinomial(tables[0], rows, True, generator=generator)) for rows in ROWS)
    cells = torch.arange(len(tables[0])).repeat(TEST_ROWS_A_CELL)
    tests = {name: table[cells] for name, table in zip(TESTS, tables, strict=True)}
    limits = (toy.limit(sigma),) * 2 + (float(ndtr(0.5 / max(sigma, 1e-9))),) * 2
    return Dataset(ATTRIBUTES, train, validation, split(cells), tests, limits=limits)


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
