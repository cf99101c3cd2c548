"""The settings that Modes and Robustness vary, and the runs along each."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdhc.config import MAX_MODES, RunConfig
from sdhc.data.correlation import Correlation
from sdhc.data.dataset import DataSpec
from sdhc.discovery import DISCOVERIES
from sdhc.runs.request import Request
from sdhc.runs.run import Run
from sdhc.studies.sweeping import request as request_of

SWEEP_SEEDS = 3
MODES_METHOD = "sd-hc"
NOISE_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)


@dataclass(frozen=True)
class VariedSetting:
    label: str
    values: Callable[[DataSpec], Sequence[Any]]
    """None of them where the data set lacks the setting."""


def max_cor_h(correlation: Correlation) -> float:
    """Rounded down to a slider's step."""
    return math.floor(correlation.max_cor_h * 100) / 100


def _noise_levels(spec: DataSpec) -> list[float]:
    if spec.sigma is None:
        return []
    return [sigma for sigma in NOISE_LEVELS if sigma <= spec.max_sigma]


def _correlations(spec: DataSpec) -> list[float]:
    if spec.correlation is None:
        return []
    return np.linspace(0, max_cor_h(spec.correlation), 7).round(2).tolist()


def _label_shares(spec: DataSpec) -> list[float]:
    has_true_modes = any(attribute.modes for attribute in spec.attributes)
    return [0.0, 0.005, 0.02, 0.1, 0.5] if has_true_modes else []


AXES = {
    "cor_h": VariedSetting("Hidden correlation (cor_h)", _correlations),
    "sigma": VariedSetting("Noise (σ)", _noise_levels),
    "mode_weight": VariedSetting("Mode-loss weight (w_m)", lambda _: (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)),
    "modes": VariedSetting("Modes in each class", lambda _: (*range(1, MAX_MODES + 1), "auto")),
    "discovery": VariedSetting("Discovery", lambda _: list(DISCOVERIES)),
    "mode_labels": VariedSetting("Share of rows with a true mode label (τ)", _label_shares),
}
ROBUSTNESS_AXES = ("cor_h", "sigma", "mode_weight")
MODES_AXES = ("modes", "discovery", "mode_labels")


class _ValueAndConfig(NamedTuple):
    value: Any
    config: RunConfig


@dataclass(frozen=True)
class PageSweep:
    request: Request
    """The settings that stay fixed."""
    name: str
    values: Sequence[Any]
    points: list[_ValueAndConfig]

    @classmethod
    def along(cls, request: Request, name: str, values: Sequence[Any] | None = None) -> PageSweep:
        if values is None:
            values = AXES[name].values(request.spec)
        replaced = {name, "table"} if name == "cor_h" else {name}
        fixed = {key: value for key, value in request.changed().items() if key not in replaced}
        fixed["options"] = {key: value for key, value in request.options.items() if key != name}
        points = []
        for value in values:
            configs = request_of(**fixed, **{name: value}).configs()
            points += [_ValueAndConfig(value, config) for config in configs]
        return cls(Request(**fixed), name, values, points)

    @property
    def configs(self) -> list[RunConfig]:
        """Each one once: a method that ignores the setting has the same config at every value."""
        return list({point.config.key: point.config for point in self.points}.values())

    def table(self, runs: Iterable[Run]) -> pd.DataFrame:
        """One row for each point that has its run."""
        by_key = {run.config.key: run for run in runs}
        finished = [point for point in self.points if point.config.key in by_key]
        return pd.DataFrame([by_key[point.config.key].record() | {self.name: point.value} for point in finished])

    def command(self) -> str:
        command = self.request.command().replace("compare", "sweep", 1)
        values = ",".join(map(str, self.values))
        return f"{command} --vary {self.name}={values}"

    def python(self) -> str:
        varied = {self.name: list(self.values)}
        return self.request.python().replace("compare(", f"sweep({varied}, ", 1)


def chosen_count(runs: Iterable[Run]) -> int | None:
    """The count that discovery chose most often, over seeds and target values, from the training rows alone."""
    counts = Counter(count for run in runs if run.config.modes == "auto" for count in run.details["counts"])
    return max(counts, key=counts.__getitem__, default=None)
