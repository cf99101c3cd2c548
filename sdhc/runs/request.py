"""What a user asks for, and the runs that it means. The CLI's flags, the app's URL and `compare` all build one."""

import shlex
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from sdhc.config import DataConfig, Frozen, ModeCount, Option, Probabilities, Recipe, RunConfig, Schedule, Seed
from sdhc.data import DATASETS
from sdhc.data.dataset import DataSpec
from sdhc.data.sources import DOWNLOAD
from sdhc.discovery import DISCOVERIES
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.networks import ENCODERS
from sdhc.registry import load_plugins

DEFAULT_METHODS = ("base", "a-cmi", "sd-hc", "sd-hc-t", "sd-hc-plus")
MAX_RUNS = 10_000
TOO_MANY = f"A comparison holds at most {MAX_RUNS:,} runs. Ask for fewer, or use a sweep."


class Request(Frozen):
    """A comparison's settings. None means the data set's default."""

    data: str = "toy"
    sigma: float | None = None
    cor_h: float | None = None
    table: Probabilities | None = None
    """p(nuisance | mode), in place of `cor_h`."""
    methods: tuple[str, ...] | None = Field(default=None, min_length=1)
    seeds: tuple[Seed, ...] = Field(default=(0,), min_length=1)
    folds: tuple[int, ...] | None = Field(default=None, min_length=1)
    modes: ModeCount | None = None
    mode_labels: float = Field(default=0.0, ge=0, le=1)
    discovery: str | None = None
    source: str | None = None
    schedule: Schedule = "quick"
    options: dict[str, Option] = Field(default={})
    """Changes to the `Recipe`, such as `mode_weight`, and the data set's own options."""

    if TYPE_CHECKING:
        # Values are coerced, so a seed list may be a range or the command line's text.
        def __init__(self, **settings: Any) -> None: ...

    @field_validator("methods", "seeds", "folds", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [item.strip().lower() for item in value.split(",") if item.strip()]
        if isinstance(value, Iterable):
            value = list(islice(value, MAX_RUNS + 1))
            if len(value) > MAX_RUNS:
                raise InputError(TOO_MANY)
        return [value] if isinstance(value, int) else value

    @field_validator("methods", "seeds", "folds")
    @classmethod
    def _distinct(cls, value: tuple[Any, ...] | None) -> tuple[Any, ...] | None:
        return value and tuple(dict.fromkeys(value))

    @field_validator("table", mode="before")
    @classmethod
    def _rows(cls, value: Any) -> Any:
        return [row.split(",") for row in value.split("/")] if isinstance(value, str) else value

    @field_validator("source", mode="before")
    @classmethod
    def _path(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @property
    def spec(self) -> DataSpec:
        load_plugins()
        return DATASETS[self.data]

    @property
    def chosen_methods(self) -> tuple[str, ...]:
        return self.methods or tuple(name for name in DEFAULT_METHODS if applies(name, self.spec))

    @property
    def chosen_discovery(self) -> str:
        return self.discovery or self.spec.discovery

    def configs(self) -> list[RunConfig]:
        """One validated config for each method, seed and fold."""
        spec = self.spec
        data = self.data_config()
        folds: tuple[int | None, ...] = self.folds or tuple(range(spec.folds)) or (None,)
        if self.folds and not all(0 <= fold < spec.folds for fold in self.folds):
            known = f"folds 0 to {spec.folds - 1}" if spec.folds else "no folds"
            raise InputError(f"{spec.label} has {known}, so the folds cannot be {self.folds}.")
        if len(folds) * len(self.seeds) * len(self.chosen_methods) > MAX_RUNS:
            raise InputError(TOO_MANY)
        if self.mode_labels and not _has_true_modes(spec):
            raise InputError(f"{spec.label} has no true modes to take labels from. Leave mode_labels at 0.")
        return [
            self.config(data.replace(fold=fold), method, seed)
            for method in self.chosen_methods
            for seed in self.seeds
            for fold in folds
        ]

    def data_config(self) -> DataConfig:
        spec = self.spec
        supported = {
            "sigma": spec.sigma is not None,
            "cor_h": spec.correlation is not None,
            "table": spec.correlation is not None,
            "source": spec.fingerprint is not None,
        }
        for name, is_supported in supported.items():
            if getattr(self, name) is not None and not is_supported:
                raise InputError(f"{spec.label} has no {name} to set. Leave it out.")
        options = {name: self.options.get(name, default) for name, default in spec.options.items()}
        config = DataConfig(
            name=self.data, sigma=self._sigma(), table=self._table(), options=options, source=self._source()
        )
        return config.replace(fingerprint=spec.fingerprint(config)) if spec.fingerprint else config

    def config(self, data: DataConfig, method_name: str, seed: int) -> RunConfig:
        """One run's config. Settings that its method ignores stay out of it, so that such runs are shared."""
        spec = self.spec
        method = METHODS[method_name]
        recipe = self._recipe(method_name)
        if lacking := _what_is_lacking(method_name, spec):
            raise InputError(f"{method.label} cannot run on {spec.label}, which {lacking}. Leave it out.")
        DISCOVERIES.check(self.chosen_discovery)
        ENCODERS.check(recipe.encoder)
        discovers = method.modes == "discovered"
        discovery = (method.discovery or self.chosen_discovery) if discovers else None
        return RunConfig(
            data=data,
            method=method_name,
            seed=seed,
            schedule=self.schedule,
            recipe=recipe,
            discovery=discovery,
            modes=(self.modes or spec.modes) if method.modes in ("discovered", "own") else None,
            mode_labels=self.mode_labels if discovers else 0.0,
            plugins=plugins_behind(data.name, recipe.encoder, method_name, discovery),
        )

    def _sigma(self) -> float | None:
        spec = self.spec
        sigma = spec.sigma if self.sigma is None else self.sigma + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        if sigma is not None and not 0 <= sigma <= spec.max_sigma:
            raise InputError(f"sigma must be from 0 to {spec.max_sigma:g} on {spec.label}, not {sigma:g}.")
        return sigma

    def _table(self) -> Probabilities | None:
        if self.table is not None and self.cor_h is not None:
            raise InputError("cor_h only builds the table, so give one of them and not both.")
        correlation = self.spec.correlation
        if correlation is None:
            return None
        return correlation.table(self.cor_h) if self.table is None else correlation.checked(self.table)

    def _source(self) -> str | None:
        if self.source is None or self.source == DOWNLOAD:
            return self.source
        return str(Path(self.source).expanduser().resolve())

    def _recipe(self, method_name: str) -> Recipe:
        """The data set's recipe for the schedule, then the method's changes to it, then the user's."""
        spec = self.spec
        method = METHODS[method_name]
        default = spec.quick if self.schedule == "quick" else spec.paper
        if spec.offline_steps and self.source is None and not default.alternate:
            default = default.replace(steps=spec.offline_steps)

        changes: dict[str, Option | None] = {}
        if default.alternate:
            changes |= method.fixed
        else:
            changes["strength"] = spec.strengths.get(method_name, default.strength)
        if {"steps", "epochs"} <= self.options.keys():
            raise InputError("steps and epochs both set how long to train. Give one of them.")
        if "epochs" in self.options:
            changes["steps"] = None
        changes |= {name: value for name, value in self.options.items() if name not in spec.options}
        recipe = default.replace(**changes)

        if method.encoder is not None:
            return Recipe(encoder=method.encoder, steps=1)
        if not method.modes:
            recipe = recipe.replace(mode_weight=default.mode_weight)
        if not method.tunable:
            recipe = recipe.replace(strength=default.strength)
        return recipe

    def changed(self) -> dict[str, Any]:
        """The settings that differ from the defaults, the data set always among them."""
        return {"data": self.data, **self.model_dump(exclude_defaults=True)}

    def python(self) -> str:
        return f"import sdhc\n\nsdhc.compare({', '.join(f'{k}={v!r}' for k, v in self.changed().items())})"

    def command(self) -> str:
        words = ["sdhc", "compare"]
        for name, value in self.changed().items():
            if name == "options":
                words += [word for key, one in value.items() for word in ("--set", f"{key}={one}")]
            else:
                words += [f"--{name.replace('_', '-')}", as_flag(value)]
        return shlex.join(words)


def plugins_behind(data: str, encoder: str, method: str, discovery: str | None) -> tuple[str, ...]:
    """The digests of the plug-in files that these rows came from, in this process."""
    used = (DATASETS, data), (ENCODERS, encoder), (METHODS, method), (DISCOVERIES, discovery)
    return tuple(sorted({table.digests[row] for table, row in used if row in table.digests}))


def as_flag(value: Any) -> str:
    """A setting as a flag or a link spells it."""
    if not isinstance(value, tuple):
        return str(value)
    return ("/" if isinstance(value[0], tuple) else ",").join(map(as_flag, value))


def _has_true_modes(spec: DataSpec) -> bool:
    return any(attribute.modes for attribute in spec.attributes)


def applies(method_name: str, spec: DataSpec) -> bool:
    return not _what_is_lacking(method_name, spec)


def _what_is_lacking(method_name: str, spec: DataSpec) -> str:
    method = METHODS[method_name]
    if method.modes == "true" and not _has_true_modes(spec):
        return "has no true modes"
    if method.blind and spec.correlation is None:
        return "has no way to take the nuisance out"
    if method.closed_form and sum(attribute.scored for attribute in spec.attributes) > 1:
        return "has several attributes to predict"
    return ""
