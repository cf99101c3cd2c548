"""What a data set is, once built, and the row that describes how to build one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import torch
from torch import Tensor

from sdhc.config import DataConfig, ModeCount, Option, Recipe
from sdhc.data.correlation import Correlation

TESTS = ("test1", "test2", "test3")
TARGET = 0
NUISANCE = 1
"""The places of the target and the first nuisance among a data set's attributes, and so among the label columns."""
Render = Callable[[Tensor, Tensor, Tensor | None], Tensor]
"""Stored rows, their labels and their uniform noise, to the network's inputs."""


def floats_at_once(device: torch.device) -> int:
    """How many input values to render in one go: what a CPU's cache holds, or enough to keep a GPU busy."""
    return 2**19 if device.type == "cpu" else 2**23


@dataclass(frozen=True)
class Attribute:
    """A labelled property of each row. The first attribute is the target (a1), and the rest are its nuisances."""

    name: str
    values: tuple[str, ...]
    scored: bool = False
    """Whether models must predict it and keep it apart from the others."""
    multimodal: bool = False
    """Whether modes are sought under its values."""
    modes: tuple[str, ...] = ()
    """The names of the true modes, where they are known: equally many for each value, in the values' order."""


@dataclass(frozen=True)
class Rows:
    """Inputs and attribute labels: all that training is given."""

    stored: Tensor
    labels: Tensor
    """Shape (rows, attributes)."""
    render: Render | None = None
    noise: Tensor | None = None
    """Each row's own uniform draws, such as its occlusion mask."""
    fresh: bool = False
    """Whether training draws the noise anew at each read."""
    recordings: Tensor | None = None
    """Rows that share a number are repeated measurements. None if every row is independent."""
    gaps: Tensor | None = None
    """True where a stored value stands in for a missing one."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def target(self) -> Tensor:
        return self.labels[:, TARGET]

    @property
    def nuisance(self) -> Tensor:
        return self.labels[:, NUISANCE]

    def read(self, index: Tensor | slice = slice(None), generator: torch.Generator | None = None) -> Tensor:
        """The inputs of some rows. Without a generator, they are the same at every read."""
        stored = _at(self.stored, index)
        if self.render is None:
            return stored
        noise = None if self.noise is None else _at(self.noise, index)
        if noise is not None and generator is not None and self.fresh:
            noise = torch.rand(noise.shape, generator=generator).to(noise.device, non_blocking=True)
        return self.render(stored, _at(self.labels, index), noise)

    def chunks(self, device: torch.device) -> Iterator[Tensor]:
        """Every row's input, a bounded number of values at a time, rendered on the device."""
        size = max(floats_at_once(device) // max(self.shape.numel(), 128), 1)
        return (self.take(slice(start, start + size)).to(device).read() for start in range(0, len(self), size))

    @property
    def shape(self) -> torch.Size:
        return self.read(slice(1)).shape[1:]

    @property
    def values(self) -> int:
        """How many numbers all the inputs hold."""
        return len(self) * self.shape.numel()

    def take(self, index: Tensor | slice) -> "Rows":
        return self._map(lambda tensor: tensor[index])

    def to(self, device: torch.device) -> "Rows":
        return self._map(lambda tensor: tensor.to(device))

    def under(self, nuisance: int) -> "Rows":
        """The same rows and labels, rendered with the nuisance set to one value: do(a2) of Definition 2."""
        render = self.render
        if render is None:
            raise TypeError("Only constructed data can be rendered under another nuisance.")

        def intervene(stored: Tensor, labels: Tensor, noise: Tensor | None) -> Tensor:
            labels = labels.clone()
            labels[:, NUISANCE:] = nuisance
            return render(stored, labels, noise)

        return replace(self, render=intervene)

    def then(self, step: Callable[[Tensor], Tensor]) -> "Rows":
        """The same rows, with a further step after each read."""
        render = self.render or (lambda stored, _labels, _noise: stored)
        return replace(self, render=lambda *read: step(render(*read)))

    def _map(self, change: Callable[[Tensor], Tensor]) -> "Rows":
        changed: dict[str, Any] = {name: change(value) for name, value in vars(self).items() if torch.is_tensor(value)}
        return replace(self, **changed)


def _at(tensor: Tensor, index: Tensor | slice) -> Tensor:
    """`tensor[index]`, by the faster way where the index is a plain list of rows."""
    plain = isinstance(index, Tensor) and index.ndim == 1 and index.dtype == torch.long
    return tensor.index_select(0, cast(Tensor, index)) if plain else tensor[index]


@dataclass(frozen=True)
class Split:
    rows: Rows
    true_modes: Tensor | None = None
    """Shape (rows, attributes), where known. An attribute without modes repeats its value."""


@dataclass(frozen=True)
class Dataset:
    attributes: tuple[Attribute, ...]
    train: Split
    validation: Split
    test: Split
    tests: Mapping[str, Tensor]
    """Each test as weights over the rows of `test`."""
    twins: int = 1
    """Above 1, `test` is that many equal blocks: the same items under each nuisance value in turn."""
    limits: tuple[float, ...] = ()
    """The best accuracy without the shortcut, for each scored attribute, where it is known exactly."""
    notes: tuple[str, ...] = ()
    """What was left out of its files."""

    @property
    def scored(self) -> int:
        """How many attributes, from the first, are predicted."""
        return sum(attribute.scored for attribute in self.attributes)

    def blind(self) -> "Dataset":
        """The same data with the nuisance taken out of every input."""
        train, validation, test = (replace(s, rows=s.rows.under(0)) for s in (self.train, self.validation, self.test))
        return replace(self, train=train, validation=validation, test=test)


@dataclass(frozen=True)
class DataSpec:
    """A row of the data set table."""

    label: str
    build: Callable[[DataConfig, int], Dataset]
    """Config and seed to data."""
    quick: Recipe
    paper: Recipe
    modes: ModeCount
    """The default number of modes under each target value (N_m)."""
    kind: Literal["points", "digits", "signals", "photos", "table"] = "table"
    """How a page should draw its rows."""
    summary: str = ""
    attributes: tuple[Attribute, ...] = ()
    """The attributes, where they are known before the files are read."""
    sigma: float | None = None
    """The default noise level; None where the data has no such setting."""
    max_sigma: float = 1.0
    correlation: Correlation | None = None
    folds: int = 0
    """The number of leave-one-group-out folds; 0 where there are tests 1-3 instead."""
    options: Mapping[str, Option] = field(default_factory=dict)
    """Further settings of this data set, with their defaults."""
    fingerprint: Callable[[DataConfig], str] | None = None
    """Checks the config's source and digests its bytes; None where the data is generated."""
    needs_source: bool = False
    offline_steps: int | None = None
    """The quick schedule's length when there is no source, and a small sample stands in."""
    raw_features: bool = True
    """Whether distances between inputs mean something. If not, discovery works on BASE's representation."""
    discovery: str = "cell-wise"
    """The default, by its name in the discovery table."""
    strengths: Mapping[str, float] = field(default_factory=dict)
    """Tuned constraint weights on the quick schedule, by method, in place of the recipe's."""
