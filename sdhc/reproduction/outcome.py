"""What an entry's runs gave, and the file that keeps it."""

import hashlib
import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sdhc.config import DataConfig, Schedule
from sdhc.data import DATASETS
from sdhc.discovery import DISCOVERIES
from sdhc.evaluation.significance import paired_p
from sdhc.methods import METHODS
from sdhc.paths import ASSETS, write_atomically
from sdhc.reproduction.entry import Condition, Entry, Point
from sdhc.reproduction.scores import published
from sdhc.studies.sweeping import request

SHIPPED = ASSETS / "results"
FROM_FILES = "source files"


def recipes(entry: Entry, schedule: Schedule) -> str:
    """A digest of all that decides an entry's results, bar the seeds and the source's files."""
    digest = hashlib.sha256()
    for arm, _, settings in entry.grid():
        one = request(**settings, schedule=schedule)
        sigma = one.spec.sigma if one.sigma is None else one.sigma
        table = one.spec.correlation.table(one.cor_h) if one.spec.correlation else None
        config = one.config(DataConfig(name=entry.data, sigma=sigma, table=table), arm.method, 0)
        digest.update(f"{arm.label} {config.key}".encode())
    return digest.hexdigest()[:16]


@dataclass(eq=False)
class Outcome:
    entry: Entry
    schedule: Schedule
    setting: str
    """The data's source and settings, in words."""
    recipes: str
    runs: pd.DataFrame
    """One row a run: `arm`, `x`, `seed`, `fold`, `discovery`, `failure` and the entry's scores."""
    pictures: dict[str, Any]
    """By arm."""

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (DATASETS[self.entry.data].label, self.entry.part)))

    @property
    def caption(self) -> str:
        seeds = self.runs["seed"].unique()
        folds = self.runs["fold"].nunique()
        over = f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}" + f"; {folds} folds" * (folds > 1)
        failures = self.runs["failure"].count()
        lost = f" Runs that diverged, and are left out: {failures}." if failures else ""
        outdated = "" if self.is_current else " Measured with an earlier recipe, so training anew gives other figures."
        return f"{self.schedule.capitalize()} schedule; {self.setting}; {over}.{lost}{outdated}"

    @cached_property
    def is_current(self) -> bool:
        """Whether today's recipes are the ones that it was measured with."""
        return self.recipes == recipes(self.entry, self.schedule)

    @property
    def from_files(self) -> bool:
        return self.setting.startswith(FROM_FILES)

    @property
    def command(self) -> str:
        entry = self.entry
        seeds = self.runs["seed"].unique().tolist()
        chosen = "" if seeds == list(range(entry.seeds)) else f" --seeds {','.join(map(str, seeds))}"
        source = f" --source {entry.data}=FOLDER" if self.from_files else ""
        return f"sdhc reproduce {entry.name} --data {entry.data} --schedule {self.schedule}{chosen}{source}"

    @cached_property
    def _samples(self) -> dict[tuple[str, float | None], pd.DataFrame]:
        unit = "fold" if self.runs["seed"].nunique() == 1 and self.runs["fold"].count() else "seed"
        return {
            (arm, None if math.isnan(x) else x): rows.groupby(unit)[self.entry.kept].mean(skipna=False)
            for (arm, x), rows in self.runs.groupby(["arm", "x"], dropna=False)
        }

    def sample(self, point: Point) -> pd.Series:
        """One score a seed, averaged over its folds; with a single seed, one a fold."""
        measured = self._samples[point.arm.label, point.x][point.score]
        return pd.Series(self.printed(point)[0], measured.index) if point.published else measured

    def printed(self, point: Point) -> tuple[float, float]:
        """The paper's mean and standard deviation, or NaN where it prints none."""
        return published().get((self.entry.name, self.entry.data, point.arm.label, point.score), (math.nan, math.nan))

    def modes(self, arm: Condition) -> str:
        """Where an arm's modes came from, in words."""
        discovery = self.runs.loc[self.runs["arm"] == arm.label, "discovery"].iloc[0]
        if isinstance(discovery, str):
            return DISCOVERIES[discovery].label
        return {"true": "True modes", "own": "k-means on itself"}.get(METHODS[arm.method].modes or "", "")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each arm, value of the axis and score. `p` is of the paired t-test against the tested arm."""
        entry = self.entry
        rows = []
        for arm, x, _ in entry.grid():
            named = {"arm": arm.label, "ours": arm.ours, "modes": self.modes(arm), "x": x}
            for score in entry.scores:
                sample = self.sample(point := Point(arm, score, x))
                mean, std = self.printed(point)
                tested = entry.tested and entry.tested != arm and self.sample(Point(entry.tested, score, x))
                p = paired_p(sample, tested) if isinstance(tested, pd.Series) else math.nan
                measured = {"mean": sample.mean(), "std": sample.std(), "n": sample.count(), "p": p}
                rows.append({**named, "score": score, **measured, "paper_mean": mean, "paper_std": std})
        return pd.DataFrame(rows)

    def ship(self, folder: Path = SHIPPED) -> bool:
        """Replace the saved results, unless they are from a whole set and these from its offline sample."""
        if not self.from_files and (saved := self.load(self.entry, folder)) and saved.from_files:
            return False
        runs = json.loads(self.runs.to_json(orient="split", index=False))
        head = {"schedule": self.schedule, "setting": self.setting, "recipes": self.recipes, "columns": runs["columns"]}
        body = json.dumps({**head, "runs": runs["data"], "pictures": self.pictures}, ensure_ascii=False)
        write_atomically(folder / f"{self.entry.slug}.json", f"{body}\n".encode())
        return True

    @classmethod
    def load(cls, entry: Entry, folder: Path = SHIPPED) -> "Outcome | None":
        """An entry's saved results, if there are any for its present rows and scores."""
        path = folder / f"{entry.slug}.json"
        if not path.is_file():
            return None
        body = json.loads(path.read_bytes())
        saved = {(arm, x) for arm, x, *_ in body["runs"]}
        if not ({(arm.label, x) for arm, x, _ in entry.grid()} <= saved and {*entry.kept} <= {*body["columns"]}):
            return None
        runs = tabulate(entry, pd.DataFrame(body["runs"], columns=body["columns"]))
        return cls(entry, body["schedule"], body["setting"], body["recipes"], runs, body["pictures"])


def tabulate(entry: Entry, runs: pd.DataFrame) -> pd.DataFrame:
    """The columns that an outcome keeps, rounded as its file keeps them so that both give the same tables."""
    numbers = ["x", *entry.kept]
    kept = runs.reindex(columns=["arm", "x", "seed", "fold", "discovery", "failure", *entry.kept])
    return kept.astype(dict.fromkeys(numbers, float)).round(dict.fromkeys(numbers, 5))
