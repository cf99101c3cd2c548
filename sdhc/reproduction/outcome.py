"""The scores of an entry's runs, their summary, and the JSON file that ships them."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from sdhc.config import DataConfig, Schedule
from sdhc.data import DATASETS
from sdhc.discovery import DISCOVERIES
from sdhc.evaluation.significance import paired_p
from sdhc.methods import METHODS
from sdhc.paths import ASSETS, write_atomically
from sdhc.reproduction.entry import Condition, Entry, Experiment, Point
from sdhc.reproduction.published import PublishedScore, published
from sdhc.studies.sweeping import request as make_request

SHIPPED = ASSETS / "results"
FROM_FILES = "source files"
"""How an outcome's `setting` starts if its data came from a source, and was neither generated nor an offline sample."""
CONDITION = "arm"
"""The stored and exported column of conditions' labels."""
NOT_PUBLISHED = PublishedScore(math.nan, math.nan)


def recipe_digest(entry: Entry, schedule: Schedule) -> str:
    """A digest of all that decides an entry's results, bar the seeds and the source's files."""
    digest = hashlib.sha256()
    for experiment in entry.grid():
        request = make_request(**experiment.settings, schedule=schedule)
        spec = request.spec
        sigma = spec.sigma if request.sigma is None else request.sigma
        table = spec.correlation.table(request.cor_h) if spec.correlation else None
        data = DataConfig(name=entry.data, sigma=sigma, table=table)
        config = request.config(data, experiment.condition.method, seed=0)
        digest.update(f"{experiment.condition.label} {config.key}".encode())
    return digest.hexdigest()[:16]


@dataclass(eq=False)
class Outcome:
    entry: Entry
    schedule: Schedule
    setting: str
    """The data's source and settings, in words."""
    recipe_digest: str
    runs: pd.DataFrame
    """One row a run: `arm`, `x`, `seed`, `fold`, `discovery`, `failure` and the entry's scores."""
    pictures: dict[str, Any]
    """What the entry's `picture` measure gave, by the condition's label."""

    @property
    def title(self) -> str:
        data = DATASETS[self.entry.data].label
        return f"{data}, {self.entry.part}" if self.entry.part else data

    @property
    def seeds(self) -> list[int]:
        return self.runs["seed"].unique().tolist()

    @property
    def caption(self) -> str:
        """How it was measured."""
        seed_noun = "seeds" if len(self.seeds) > 1 else "seed"
        seed_list = ", ".join(map(str, self.seeds))
        facts = [f"{self.schedule.capitalize()} schedule", self.setting, f"{seed_noun} {seed_list}"]
        fold_count = self.runs["fold"].nunique()
        if fold_count > 1:
            facts.append(f"{fold_count} folds")

        caption = "; ".join(facts) + "."
        failure_count = self.runs["failure"].count()
        if failure_count:
            caption += f" Runs that diverged, and are left out: {failure_count}."
        if not self.is_current:
            caption += " Measured with an earlier recipe, so training anew gives other figures."
        return caption

    @cached_property
    def is_current(self) -> bool:
        """Whether today's recipes are the ones that it was measured with."""
        return self.recipe_digest == recipe_digest(self.entry, self.schedule)

    @property
    def from_files(self) -> bool:
        return self.setting.startswith(FROM_FILES)

    @property
    def command(self) -> str:
        """The command that measures it again."""
        entry = self.entry
        command = f"sdhc reproduce {entry.name} --data {entry.data} --schedule {self.schedule}"
        if self.seeds != list(range(entry.seeds)):
            command += f" --seeds {','.join(map(str, self.seeds))}"
        if self.from_files:
            command += f" --source {entry.data}=FOLDER"
        return command

    def sample(self, point: Point) -> pd.Series:
        """One score a seed, averaged over its folds; with a single seed, one a fold."""
        measured = self._samples[point.condition.label, point.x][point.score]
        if point.published:
            return pd.Series(self.published(point).mean, measured.index)
        return measured

    @cached_property
    def _samples(self) -> dict[tuple[str, float | None], pd.DataFrame]:
        """By the condition's label and the value of the axis."""
        has_folds = self.runs["fold"].notna().any()
        unit = "fold" if has_folds and len(self.seeds) == 1 else "seed"
        samples = {}
        for (label, x), runs in self.runs.groupby([CONDITION, "x"], dropna=False):
            key = (label, None if math.isnan(x) else x)
            samples[key] = runs.groupby(unit)[self.entry.needed_scores].mean(skipna=False)
        return samples

    def published(self, point: Point) -> PublishedScore:
        """The paper's mean and standard deviation, or NaN where it prints none."""
        return published().get((self.entry.name, self.entry.data, point.condition.label, point.score), NOT_PUBLISHED)

    def mode_source(self, condition: Condition) -> str:
        """Where a condition's modes came from, in words."""
        discovery = self.runs.loc[self.runs[CONDITION] == condition.label, "discovery"].iloc[0]
        if isinstance(discovery, str):
            return DISCOVERIES[discovery].label
        match METHODS[condition.method].modes:
            case "true":
                return "True modes"
            case "own":
                return "k-means on itself"
            case _:
                return ""

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row for each condition, value of the axis and score."""
        return pd.DataFrame([row for experiment in self.entry.grid() for row in self._summary_rows(experiment)])

    def _summary_rows(self, experiment: Experiment) -> Iterator[dict[str, Any]]:
        condition = experiment.condition
        mode_source = self.mode_source(condition)
        for score in self.entry.scores:
            point = Point(condition, score, experiment.x)
            sample = self.sample(point)
            in_paper = self.published(point)
            yield {
                CONDITION: condition.label,
                "ours": condition.ours,
                "modes": mode_source,
                "x": experiment.x,
                "score": score,
                "mean": sample.mean(),
                "std": sample.std(),
                "n": sample.count(),
                "p": self._p_against_reference(point),
                "paper_mean": in_paper.mean,
                "paper_std": in_paper.std,
            }

    def _p_against_reference(self, point: Point) -> float:
        """Of the paired t-test against the entry's reference condition; NaN where there is nothing to test."""
        reference = self.entry.reference
        if reference is None or reference == point.condition:
            return math.nan
        return paired_p(self.sample(point), self.sample(Point(reference, point.score, point.x)))

    def ship(self, folder: Path = SHIPPED) -> bool:
        """Replace the saved results, unless they are from a whole set and these from its offline sample.

        Returns:
            Whether they were replaced.
        """
        if not self.from_files:
            saved = self.load(self.entry, folder)
            if saved is not None and saved.from_files:
                return False
        runs = json.loads(self.runs.to_json(orient="split", index=False))
        body = {
            "schedule": self.schedule,
            "setting": self.setting,
            "recipes": self.recipe_digest,
            "columns": runs["columns"],
            "runs": runs["data"],
            "pictures": self.pictures,
        }
        text = json.dumps(body, ensure_ascii=False) + "\n"
        write_atomically(folder / f"{self.entry.slug}.json", text.encode())
        return True

    @classmethod
    def load(cls, entry: Entry, folder: Path = SHIPPED) -> Self | None:
        """An entry's saved results, if there are any for its present conditions and scores."""
        path = folder / f"{entry.slug}.json"
        if not path.is_file():
            return None
        body = json.loads(path.read_bytes())
        runs = pd.DataFrame(body["runs"], columns=body["columns"])
        if not _covers(entry, runs):
            return None
        runs = tabulate(entry, runs)
        return cls(entry, body["schedule"], body["setting"], body["recipes"], runs, body["pictures"])


def _covers(entry: Entry, runs: pd.DataFrame) -> bool:
    """Whether saved runs hold every experiment and score of an entry."""
    saved = set(zip(runs[CONDITION], runs["x"], strict=True))
    needed = {(experiment.condition.label, experiment.x) for experiment in entry.grid()}
    return needed <= saved and set(entry.needed_scores) <= set(runs.columns)


def tabulate(entry: Entry, runs: pd.DataFrame) -> pd.DataFrame:
    """The columns that an outcome keeps, rounded as its file keeps them so that both give the same tables."""
    numeric = ["x", *entry.needed_scores]
    table = runs.reindex(columns=[CONDITION, "x", "seed", "fold", "discovery", "failure", *entry.needed_scores])
    return table.astype(dict.fromkeys(numeric, float)).round(dict.fromkeys(numeric, 5))
