"""`tune`: a TPE search for each method's hyperparameters, on validation data only, with one budget for all."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Literal, NamedTuple

import pandas as pd
from pydantic import Field

from sdhc.config import Frozen, Schedule, Seed
from sdhc.errors import InputError, import_extra
from sdhc.methods import METHODS
from sdhc.methods.method import Method
from sdhc.methods.supervised import ModeLoss
from sdhc.runs.fitting import OnProgress, Progress
from sdhc.runs.request import Request
from sdhc.studies.gathering import Resources, gather
from sdhc.studies.sweeping import request


class Between(NamedTuple):
    """A range, searched on a log scale."""

    low: float
    high: float


RATES = [0.0001, 0.0003, 0.0005, 0.0007, 0.001]
_BOTH: dict[str, Between | list[Any]] = {"mode_weight": Between(0.01, 10), "modes": list(range(2, 11))}
SPACES: dict[Schedule, dict[str, Between | list[Any]]] = {
    "paper": {**_BOTH, "critic_steps": [1, 3, 5, 7, 9], "rate": RATES, "critic_rate": RATES, "constraint_rate": RATES},
    "quick": {**_BOTH, "rate": Between(3e-4, 0.05), "critic_rate": Between(3e-4, 0.05), "strength": Between(0.01, 100)},
}
"""The paper schedule's is its Table 18."""
CRITERIA = {"balanced": "validation_shared", "plain": "validation"}
ROUND = 4
"""Trials of one method that are proposed, and trained, together."""
FIRST_ROUND = 12
"""TPE draws at random until it has ten results, so these need not wait for each other."""


class Search(Frozen):
    trials: int = Field(30, ge=1, le=1000)
    criterion: Literal["balanced", "plain"] = "balanced"
    search_seed: Seed = 0


@dataclass
class Tuning:
    trials: pd.DataFrame
    """One row a trial: its method, number, settings and mean `validation` score. Trial 0 is the default recipe."""
    best: dict[str, Request]
    """For each method, the request that scored best."""

    def __repr__(self) -> str:
        return "\n".join(one.command() for one in self.best.values())


def space(method: Method, schedule: Schedule) -> dict[str, Between | list[Any]]:
    """The part of a schedule's space that has an effect on this method."""
    objectives = [term.objective for stage in method.stages for term in stage.terms]
    critic = any(objective.role == "adversary" for objective in objectives)
    reads = {
        "mode_weight": ModeLoss in objectives,
        "modes": method.modes in ("discovered", "own"),
        "critic_steps": critic and "critic_steps" not in method.fixed,
        "critic_rate": critic,
        "constraint_rate": any(stage.constrained for stage in method.stages),
        "strength": method.tunable,
    }
    return {name: values for name, values in SPACES[schedule].items() if reads.get(name, True)}


def tune(data: str = "toy", *, on_progress: OnProgress | None = None, **settings: Any) -> Tuning:
    """Search each method's space. No test score reaches the search or its result.

    Args:
        data: A data set's name.
        on_progress: Called as batches of runs finish.
        settings: `trials` for each method; `criterion`, "balanced" or "plain" validation accuracy; `search_seed`;
            any field of `Resources`; and settings as for `compare`, which then stay out of the search.
    """
    optuna = import_extra("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    resources, rest = Resources.take_settings(settings)
    search, rest = Search.take_settings(rest)
    start = request(data=data, **rest)
    score = CRITERIA[search.criterion]
    start.configs()
    measures = frozenset({score} - {"validation"})
    fixed = start.model_dump(exclude_defaults=True)
    studies = {
        name: optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=search.search_seed))
        for name in start.chosen_methods
    }
    rows: list[dict[str, Any]] = []
    requests: list[Request] = []

    def report(progress: Progress) -> None:
        if on_progress is not None:
            share = (numbers.start + progress.share * len(numbers)) / search.trials
            on_progress(replace(progress, share=share, activity=f"Trial {numbers.start + 1} of {search.trials}"))

    for numbers in _rounds(search.trials):
        asked = []
        for name, study in studies.items():
            free = {k: v for k, v in space(METHODS[name], start.schedule).items() if k not in fixed | start.options}
            for number in numbers:
                trial = study.ask(_distributions(optuna, free if number else {}))
                chosen = {key: type(value)(float(f"{value:.3g}")) for key, value in trial.params.items()}
                asked.append((name, trial, chosen, request(**fixed | chosen | {"methods": name})))
        records = gather(((config, measures) for *_, one in asked for config in one.configs()), resources, report)
        for name, trial, chosen, one in asked:
            # A run that diverged scores nothing, which steers the search away from it.
            mean = fmean(records[config.key].get(score, 0.0) for config in one.configs())
            studies[name].tell(trial, mean)
            rows.append({"method": name, "trial": trial.number, "validation": mean, **chosen})
            requests.append(one)
    trials = pd.DataFrame(rows)
    best = trials.groupby("method", sort=False)["validation"]
    if hopeless := [name for name, top in best.max().items() if top == 0]:
        raise InputError(f"Every trial of {hopeless[0]} diverged. Check its loss, and the settings that you fixed.")
    ordered = trials.sort_values(["method", "trial"], ignore_index=True)
    return Tuning(ordered, {str(name): requests[at] for name, at in best.idxmax().items()})


def _rounds(trials: int) -> Iterator[range]:
    return itertools.starmap(range, itertools.pairwise([0, *range(FIRST_ROUND, trials, ROUND), trials]))


def _distributions(optuna: Any, free: dict[str, Between | list[Any]]) -> dict[str, Any]:
    kinds = optuna.distributions
    return {
        name: kinds.FloatDistribution(*one, log=True)
        if isinstance(one, Between)
        else kinds.CategoricalDistribution(one)
        for name, one in free.items()
    }
