"""What the Sensors and Photos pages' studies share: a comparison's scores, small enough to ship without its data."""

import json
import math
from typing import Self

import pandas as pd
from pydantic import BaseModel

from sdhc.config import RunConfig
from sdhc.evaluation.significance import paired_p
from sdhc.execution.comparing import compare_configs
from sdhc.execution.tasks import Need
from sdhc.paths import ASSETS, write_atomically
from sdhc.progress import OnProgress
from sdhc.runs.request import Request
from sdhc.runs.run import Comparison, Run

METHODS = ("base", "a-cmi", "sd-hc", "sd-hc-plus")
SHIPPED = ASSETS / "results" / "pages"


class DatasetStudy(BaseModel):
    """Each run's config and scores. A subclass adds what its page draws."""

    scores: list[tuple[RunConfig, dict[str, float]]]
    failures: list[str]

    @property
    def comparison(self) -> Comparison:
        return Comparison([Run(config, scores) for config, scores in self.scores])

    def against_base(self, score: str) -> pd.DataFrame:
        """For each method, in percent: `mean` and `std`, and the paired `gain` over BASE with `gain_std` and `p`.

        Seeds are paired, each averaged over its folds. With a single seed, folds are.
        """
        records = self.comparison.to_pandas()
        unit = "fold" if "fold" in records and records["seed"].nunique() == 1 else "seed"
        percents = 100 * records.pivot_table(values=score, index=unit, columns="method", sort=False)
        if "base" in percents:
            gains = percents.drop(columns="base").sub(percents["base"], axis=0)
        else:
            gains = pd.DataFrame(index=percents.index)
        columns = {
            "mean": percents.mean(),
            "std": percents.std(),
            "gain": gains.mean(),
            "gain_std": gains.std(),
            "p": pd.Series({method: paired_p(gains[method], 0) for method in gains}, dtype=float),
        }
        return pd.DataFrame(columns, index=percents.columns)

    def ship(self, name: str) -> None:
        """Write it without the source's path, and without the fields that hold the source's own data."""
        body = self.model_dump(mode="json")
        body["scores"] = [(config.portable(), scores) for config, scores in self.scores]
        text = json.dumps(body, separators=(",", ":")) + "\n"
        write_atomically(SHIPPED / f"{name}.json", text.encode())

    @classmethod
    def shipped(cls, name: str) -> Self | None:
        path = SHIPPED / f"{name}.json"
        return cls.model_validate_json(path.read_bytes()) if path.is_file() else None


def train_study(on_progress: OnProgress, request: Request, device: str) -> tuple[DatasetStudy, list[Run]]:
    """The request's scores, and the runs of its first seed and fold with their weights."""
    comparison = compare_configs(request.configs(), device, on_progress=on_progress, need=Need.WEIGHTS)
    if not comparison.runs:
        comparison.raise_failures()
    study = DatasetStudy(
        scores=[(run.config, _rounded_scores(run)) for run in comparison.runs],
        failures=[failure.message for failure in comparison.failures],
    )
    first = comparison.runs[0].config
    first_runs = [run for run in comparison.runs if run.config.data == first.data and run.config.seed == first.seed]
    return study, first_runs


def _rounded_scores(run: Run) -> dict[str, float]:
    return {name: round(score, 5) for name, score in run.scores.items() if math.isfinite(score)}
