"""A finished run, a failed one, and a comparison of several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from sdhc.config import DataConfig, RunConfig
from sdhc.data import DATASETS
from sdhc.data.dataset import Dataset
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.networks.model import Model

if TYPE_CHECKING:
    import pandas as pd


def dataset(config: DataConfig, seed: int) -> Dataset:
    """The data that a run saw. The last few are kept."""
    return _dataset(config.model_dump_json(), seed)


@lru_cache(maxsize=4)
def _dataset(config: str, seed: int) -> Dataset:
    data = DataConfig.model_validate_json(config)
    return DATASETS[data.name].build(data, seed)


@dataclass(eq=False)
class Run:
    config: RunConfig
    scores: dict[str, float]
    details: dict[str, Any] = field(default_factory=dict)
    """JSON values: `cells`, `losses`, `steps`, `counts` and `match`."""
    weights: dict[str, Tensor] = field(default_factory=dict)
    """Empty where only the scores were kept."""
    arrays: dict[str, Tensor] = field(default_factory=dict)
    """`modes` and `validation_modes`, of the rows; `snapshots`, the target's weights at each report."""
    extras: dict[str, Any] = field(default_factory=dict)
    """JSON values for a study's own use, such as the preprocessing of a user's table."""

    @property
    def label(self) -> str:
        return METHODS[self.config.method].label if self.config.method in METHODS else self.config.method

    @cached_property
    def model(self) -> Model:
        if not self.weights:
            raise InputError("This run holds scores but no weights. Train it again, without the cache, to get them.")
        try:
            return Model.restore(self.config.recipe.encoder, self.weights)
        except (KeyError, RuntimeError, TypeError) as error:
            raise InputError("This run's weights do not fit its encoder. Train it again.") from error

    def history(self) -> Iterator[Model]:
        """The model at each snapshot in turn. One object is reused, so finish with each before taking the next."""
        model = Model.restore(self.config.recipe.encoder, self.weights)
        for snapshot in self.arrays.get("snapshots", ()):
            torch.nn.utils.vector_to_parameters(snapshot, model.target_parameters())
            yield model

    def record(self) -> dict[str, Any]:
        """One flat row: what was run, and its scores."""
        return {**self.config.columns(), "ari": None, **self.scores}


@dataclass(frozen=True)
class Failure:
    """A run that diverged. The runs that trained beside it are unaffected."""

    config: RunConfig
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass
class Comparison:
    runs: list[Run]
    seconds: float = 0.0
    """Discovery, training and evaluation; next to nothing for runs that were stored."""
    failures: list[Failure] = field(default_factory=list)

    @classmethod
    def of(cls, outcomes: Sequence[Run | Failure], seconds: float = 0.0) -> "Comparison":
        runs = [outcome for outcome in outcomes if isinstance(outcome, Run)]
        failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
        return cls(runs, seconds, failures)

    def raise_failures(self) -> None:
        if self.failures:
            raise InputError(" ".join(map(str, self.failures)))

    def to_pandas(self) -> "pd.DataFrame":
        """One row a run."""
        import pandas as pd

        frame = pd.DataFrame([run.record() for run in self.runs])
        return frame.astype({"ari": float}) if self.runs else frame

    def summary(self, *scores: str) -> "pd.DataFrame":
        """Each method's mean and standard deviation over seeds and folds; by default, of its accuracies and ARI."""
        frame = self.to_pandas()
        wanted = [name for name in scores or ("test1", "test2", "test3", "accuracy", "ari") if name in frame]
        return frame.groupby("method", sort=False)[wanted].agg(["mean", "std"]) if self.runs else frame

    def __repr__(self) -> str:
        return "\n".join([self.summary().round(3).to_string(), *map(str, self.failures)])
