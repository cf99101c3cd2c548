"""`tune`: a TPE search for each method's hyperparameters, on validation data only, with one budget for all."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

import pandas as pd
import torch
from pydantic import Field

from sdhc.config import Frozen, Schedule, Seed
from sdhc.data.dataset import Dataset
from sdhc.errors import InputError, import_extra
from sdhc.execution.executor import Resources
from sdhc.methods import METHODS
from sdhc.methods.method import Method
from sdhc.methods.supervised import ModeLoss
from sdhc.progress import OnProgress, as_step
from sdhc.runs.callbacks import validate
from sdhc.runs.request import Request
from sdhc.runs.run import Run
from sdhc.studies.scoring import Record, score_runs, train_reference
from sdhc.studies.sweeping import request


class Between(NamedTuple):
    """A range, searched on a log scale."""

    low: float
    high: float


RATES = [0.0001, 0.0003, 0.0005, 0.0007, 0.001]
_ON_BOTH_SCHEDULES: dict[str, Between | list[Any]] = {"mode_weight": Between(0.01, 10), "modes": list(range(2, 11))}
SPACES: dict[Schedule, dict[str, Between | list[Any]]] = {
    "paper": {
        **_ON_BOTH_SCHEDULES,
        "critic_steps": [1, 3, 5, 7, 9],
        "rate": RATES,
        "critic_rate": RATES,
        "constraint_rate": RATES,
    },
    "quick": {
        **_ON_BOTH_SCHEDULES,
        "rate": Between(3e-4, 0.05),
        "critic_rate": Between(3e-4, 0.05),
        "strength": Between(0.01, 100),
    },
}
"""The paper schedule's is its Table 18."""
CRITERIA = {"balanced": "validation_shared", "plain": "validation"}
ROUND = 4
"""Trials of one method that are proposed, and trained, together."""
FIRST_ROUND = 12
"""TPE draws at random until it has ten results, so these need not wait for each other."""

_shared_modes: dict[str, torch.Tensor] = {}
"""Each reference run's validation modes, found once in each process."""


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
        return "\n".join(request.command() for request in self.best.values())


def space(method: Method, schedule: Schedule) -> dict[str, Between | list[Any]]:
    """The part of a schedule's space that has an effect on this method."""
    objectives = [term.objective for stage in method.stages for term in stage.terms]
    has_critic = any(objective.role == "adversary" for objective in objectives)
    has_effect = {
        "mode_weight": ModeLoss in objectives,
        "modes": method.modes in ("discovered", "own"),
        "critic_steps": has_critic and "critic_steps" not in method.fixed,
        "critic_rate": has_critic,
        "constraint_rate": any(stage.constrained for stage in method.stages),
        "strength": method.tunable,
    }
    return {name: values for name, values in SPACES[schedule].items() if has_effect.get(name, True)}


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
    start.configs()  # Refuses bad settings before the search starts.
    studies = {
        method: optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=search.search_seed))
        for method in start.chosen_methods
    }
    measures = [validation_on_shared_cells] if search.criterion == "balanced" else []
    rows: list[dict[str, Any]] = []
    requests: list[Request] = []
    for numbers in _rounds(search.trials):
        trials = [
            _propose(optuna, study, method, number, start) for method, study in studies.items() for number in numbers
        ]
        activity = f"Trial {numbers.start + 1} of {search.trials}"
        report = as_step(on_progress, numbers.start / search.trials, numbers.stop / search.trials, activity)
        wanted = [(config, measures) for trial in trials for config in trial.request.configs()]
        records = score_runs(wanted, resources, report)
        for trial in trials:
            # A run that diverged scores nothing, which steers the search away from it.
            score = fmean(
                records[config.key].get(CRITERIA[search.criterion], 0.0) for config in trial.request.configs()
            )
            studies[trial.method].tell(trial.number, score)
            rows.append({"method": trial.method, "trial": trial.number, "validation": score, **trial.settings})
            requests.append(trial.request)

    table = pd.DataFrame(rows)
    by_method = table.groupby("method", sort=False)["validation"]
    for method, best_score in by_method.max().items():
        if best_score == 0:
            raise InputError(f"Every trial of {method} diverged. Check its loss, and the settings that you fixed.")
    best = {str(method): requests[row] for method, row in by_method.idxmax().items()}
    return Tuning(table.sort_values(["method", "trial"], ignore_index=True), best)


def validation_on_shared_cells(run: Run, data: Dataset) -> Record:
    """Validation accuracy balanced over the default discovery's cells, whatever modes the run itself was given.

    A run's own cells would reward poor modes, which hide the rare rows that the shortcut gets wrong.
    """
    reference = Request(data=run.config.data.name).config(run.config.data, "sd-hc-plus", run.config.seed)
    if reference.key not in _shared_modes:
        _shared_modes[reference.key] = train_reference(reference, data).arrays["validation_modes"].long()
    scores = validate(run.model, data.validation.rows, _shared_modes[reference.key][:, None])
    return {"validation_shared": scores["validation_balanced"]}


class _Trial(NamedTuple):
    method: str
    number: int
    settings: dict[str, Any]
    request: Request


def _propose(optuna: Any, study: Any, method: str, number: int, start: Request) -> _Trial:
    """Trial 0 is the default recipe. The others vary all that the user has not fixed."""
    fixed = start.model_dump(exclude_defaults=True)
    searched = space(METHODS[method], start.schedule) if number > 0 else {}
    free = {name: values for name, values in searched.items() if name not in fixed | start.options}
    trial = study.ask(_distributions(optuna, free))
    rounded = {name: type(value)(float(f"{value:.3g}")) for name, value in trial.params.items()}
    return _Trial(method, trial.number, rounded, request(**fixed | rounded | {"methods": method}))


def _rounds(trials: int) -> Iterator[range]:
    return itertools.starmap(range, itertools.pairwise([0, *range(FIRST_ROUND, trials, ROUND), trials]))


def _distributions(optuna: Any, free: dict[str, Between | list[Any]]) -> dict[str, Any]:
    kinds = optuna.distributions
    return {
        name: kinds.FloatDistribution(*values, log=True)
        if isinstance(values, Between)
        else kinds.CategoricalDistribution(values)
        for name, values in free.items()
    }
