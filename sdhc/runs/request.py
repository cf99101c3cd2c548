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
from sdhc.discovery import DEFAULT_DISCOVERY, DISCOVERIES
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
    discovery: str = DEFAULT_DISCOVERY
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
        if isinstance(value, Iterable) and len(value := list(islice(value, MAX_RUNS + 1))) > MAX_RUNS:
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
        for name, usable in (
            ("sigma", spec.sigma is not None),
            ("cor_h", spec.correlation),
            ("table", spec.correlation),
            ("source", spec.fingerprint),
        ):
            if getattr(self, name) is not None and not usable:
                raise InputError(f"{spec.label} has no {name} to set. Leave it out.")
        sigma = spec.sigma if self.sigma is None else self.sigma + 0.0
        if sigma is not None and not 0 <= sigma <= spec.max_sigma:
            raise InputError(f"sigma must be from 0 to {spec.max_sigma:g} on {spec.label}, not {sigma:g}.")
        if self.table is not None and self.cor_h is not None:
            raise InputError("cor_h only builds the table, so give one of them and not both.")
        table = None
        if spec.correlation:
            table = spec.correlation.table(self.cor_h) if self.table is None else spec.correlation.checked(self.table)
        source = self.source if self.source in (None, DOWNLOAD) else str(Path(self.source or "").expanduser().resolve())
        options = {name: self.options.get(name, default) for name, default in spec.options.items()}
        config = DataConfig(name=self.data, sigma=sigma, table=table, options=options, source=source)
        return config.replace(fingerprint=spec.fingerprint(config)) if spec.fingerprint else config

    def config(self, data: DataConfig, name: str, seed: int, spec: DataSpec | None = None) -> RunConfig:
        """One run's config. Data that is not in the table, such as a user's own, brings its `spec`."""
        spec = spec or self.spec
        method = METHODS[name]
        recipe = self._recipe(spec, name)
        if not applies(name, spec):
            lacking = "true modes" if method.modes == "true" else "way to take the nuisance out"
            raise InputError(f"{method.label} cannot run on {spec.label}, which has no {lacking}. Leave it out.")
        settings: dict[str, Any] = {}
        DISCOVERIES[self.discovery], ENCODERS[recipe.encoder]  # an unknown name fails here, before any training
        if method.modes in ("discovered", "own"):
            settings["modes"] = self.modes or spec.modes
        if method.modes == "discovered":
            settings |= {"discovery": method.discovery or self.discovery, "mode_labels": self.mode_labels}
        plugins = plugins_behind(data.name, recipe.encoder, name, settings.get("discovery"))
        return RunConfig(
            data=data, method=name, seed=seed, schedule=self.schedule, recipe=recipe, plugins=plugins, **settings
        )

    def _recipe(self, spec: DataSpec, name: str) -> Recipe:
        recipe: Recipe = getattr(spec, self.schedule)
        if spec.offline_steps and self.source is None and not recipe.alternate:
            recipe = recipe.replace(steps=spec.offline_steps)
        changes = {key: value for key, value in self.options.items() if key not in spec.options}
        if {"steps", "epochs"} <= changes.keys():
            raise InputError("steps and epochs both set how long to train. Give one of them.")
        tuned = {} if recipe.alternate else {"strength": spec.strengths.get(name, recipe.strength)}
        length = {"steps": None} if "epochs" in changes else {}
        chosen = recipe.replace(**{**(METHODS[name].fixed if recipe.alternate else {}), **tuned, **length, **changes})
        # Settings that a method ignores stay out of its identity, so that its runs are shared.
        ignored = [*([] if METHODS[name].modes else ["mode_weight"]), *([] if METHODS[name].tunable else ["strength"])]
        return chosen.replace(**{key: getattr(recipe, key) for key in ignored})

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
                words += [f"--{name.replace('_', '-')}", written(value)]
        return shlex.join(words)


def plugins_behind(data: str, encoder: str, method: str, discovery: str | None) -> tuple[str, ...]:
    """The digests of the plug-in files that these rows came from, in this process."""
    used = (DATASETS, data), (ENCODERS, encoder), (METHODS, method), (DISCOVERIES, discovery)
    return tuple(sorted({table.digests[row] for table, row in used if row in table.digests}))


def written(value: Any) -> str:
    """A setting as a flag or a link spells it."""
    if not isinstance(value, tuple):
        return str(value)
    return ("/" if isinstance(value[0], tuple) else ",").join(map(written, value))


def _has_true_modes(spec: DataSpec) -> bool:
    return any(attribute.modes for attribute in spec.attributes)


def applies(name: str, spec: DataSpec) -> bool:
    method = METHODS[name]
    return (method.modes != "true" or _has_true_modes(spec)) and (not method.blind or spec.correlation is not None)
