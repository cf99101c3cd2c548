"""What a run is. One frozen, validated config is its cache key and its checkpoint's header."""

import hashlib
import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sdhc.errors import InputError

RECIPE_VERSION = 2
"""Raise this when a change to data, discovery, training or scoring changes what a config gives."""

MAX_MODES = 10
ModeCount = Annotated[int, Field(ge=1, le=MAX_MODES)] | Literal["auto"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Schedule = Literal["quick", "paper"]
Probabilities = tuple[tuple[float, ...], ...]
Option = str | int | float | bool


class Frozen(BaseModel):
    """An immutable model whose faults are one `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(_explain(error)) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def take_settings(cls, settings: dict[str, Any]) -> tuple[Self, dict[str, Any]]:
        """One built from the settings that are its fields, and the other settings."""
        fields = {name: value for name, value in settings.items() if name in cls.model_fields}
        others = {name: value for name, value in settings.items() if name not in fields}
        return cls(**fields), others


def _explain(error: ValidationError) -> str:
    """The first faulty field's message."""
    faults = error.errors()
    first = faults[0]
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return str(cause)
    name = first["loc"][0] if first["loc"] else "The value"
    if first["type"] == "extra_forbidden":
        return f"There is no setting {name!r}. Check its spelling."
    same_field = [fault for fault in faults if fault["loc"][:1] == first["loc"][:1]]
    requirements = dict.fromkeys(fault["msg"].removeprefix("Input should ") for fault in same_field)
    return f"{name} cannot be {first['input']!r}: it should {' or '.join(requirements)}."


class Recipe(Frozen):
    """The hyperparameters of one schedule on one data set."""

    encoder: str
    steps: int | None = Field(default=None, ge=1, le=10**7)
    """How long to train; None means `epochs` passes over the training rows."""
    epochs: int = Field(default=150, ge=1, le=10**4)
    pretraining: float = Field(default=2 / 3, gt=0, le=10)
    """The length of pre-training as a share of training's (E1 / E2)."""
    batch: int = Field(default=128, ge=4, le=4096)
    rate: float = Field(default=1e-3, gt=0)
    """Adam's rate on the supervised loss (l_c)."""
    critic_rate: float = Field(default=1e-3, gt=0)
    """Adam's rate for the critics (l_d)."""
    constraint_rate: float = Field(default=1e-3, gt=0)
    """Adam's rate for the encoders' answer to the constraint when phases alternate (l_e)."""
    critic_steps: int = Field(default=1, ge=1, le=100)
    """Critic updates for each batch when phases alternate (S_d)."""
    critic_width: int = Field(default=64, ge=1, le=4096)
    mode_weight: float = Field(default=0.5, ge=0)
    """The weight of the mode-prediction loss (w_m)."""
    strength: float = Field(default=1.0, ge=0)
    """The weight of the constraint when phases do not alternate."""
    alternate: bool = False
    """Algorithm 1's three phases at constant rates, in place of one joint update at a decaying rate."""
    weight_decay: float = Field(default=0.0, ge=0)
    early_stopping: bool = False
    """Keep the step with the best cell-balanced validation accuracy, in place of the last."""

    @classmethod
    def paper(cls, encoder: str, **tuned: Any) -> "Recipe":
        """Algorithm 1 with the settings that Appendix H shares between data sets."""
        return cls(encoder=encoder, alternate=True, critic_width=512, **tuned)

    def length(self, rows: int) -> int:
        return self.steps or self.epochs * max(rows // self.batch, 1)


class DataConfig(Frozen):
    """Everything, bar the seed, that decides what the data is."""

    name: str
    sigma: float | None = None
    table: Probabilities | None = None
    """p(nuisance | mode), one row a mode."""
    fold: int | None = None
    options: dict[str, Option] = {}
    source: str | None = None
    """Where the files are. A run's identity takes `fingerprint` instead, and a stored run leaves this out."""
    fingerprint: str = ""


class RunConfig(Frozen):
    """One method, data setting and seed. Settings that the method ignores are None."""

    data: DataConfig
    method: str
    seed: Seed
    schedule: Schedule
    recipe: Recipe
    discovery: str | None = None
    modes: ModeCount | None = None
    mode_labels: float = Field(default=0.0, ge=0, le=1)
    plugins: tuple[str, ...] = ()
    """Digests of the plug-in files behind its data set, encoder, discovery and method."""
    version: int = RECIPE_VERSION

    def portable(self) -> dict[str, Any]:
        """The config as JSON values, with no path in it."""
        return self.model_dump(mode="json", exclude={"data": {"source"}})

    def columns(self) -> dict[str, Any]:
        """What names this run in a table."""
        fold = {} if self.data.fold is None else {"fold": self.data.fold}
        named = {"discovery": self.discovery, "modes": self.modes, "schedule": self.schedule}
        return {"method": self.method, "seed": self.seed, **fold, **named}

    @property
    def data_key(self) -> tuple[str, int]:
        """Equal for the runs that read the same rows."""
        return self.data.model_dump_json(), self.seed

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.portable(), sort_keys=True).encode()).hexdigest()[:20]


def by_data(configs: Iterable[RunConfig]) -> list[list[RunConfig]]:
    groups: dict[tuple[str, int], list[RunConfig]] = {}
    for config in configs:
        groups.setdefault(config.data_key, []).append(config)
    return list(groups.values())
