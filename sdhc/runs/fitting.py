"""From configs and their data to finished runs: pre-training, discovery, each stage of training, and scoring."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import torch

from sdhc.config import RunConfig
from sdhc.data.dataset import TARGET, Dataset
from sdhc.discovery import DISCOVERIES
from sdhc.evaluation.accuracy import evaluate
from sdhc.methods import METHODS, PRETRAININGS
from sdhc.methods.method import Method, Stage
from sdhc.networks.model import Model
from sdhc.progress import OnProgress, Progress
from sdhc.runs.callbacks import EarlyStopping, Snapshots, recluster, validate
from sdhc.runs.discovery_inputs import pretraining_of
from sdhc.runs.mode_labels import ModeLabels, discovered_modes, no_modes, scored, true_modes
from sdhc.runs.run import Failure, Run
from sdhc.training import devices
from sdhc.training.job import Job
from sdhc.training.loop import train

REFIT_SHARE = 0.25
"""The length of a stage that refits the predictors, as a share of training's."""
THREADED_VALUES = 2**23
"""Discovery on more input values than this is mostly NumPy's work, so several data sets can have a thread each."""


class RunInput(NamedTuple):
    config: RunConfig
    data: Dataset
    modes: ModeLabels | None = None
    """Modes that the caller has found already, in place of running the config's discovery."""


@dataclass(eq=False)
class _RunState:
    """One run on its way through `fit`."""

    config: RunConfig
    data: Dataset
    method: Method
    given_modes: ModeLabels | None
    modes: ModeLabels = field(init=False)
    pretrained: Job | None = None
    jobs: list[Job] = field(default_factory=list)
    """One for each stage that has started."""
    snapshots: Snapshots = field(default_factory=Snapshots)
    discovery_seconds: float = 0.0

    @classmethod
    def start(cls, given: RunInput) -> "_RunState":
        method = METHODS[given.config.method]
        return cls(given.config, given.data.blind() if method.blind else given.data, method, given.modes)

    def steps(self, share: float = 1.0) -> int:
        """A share of the recipe's length."""
        return max(round(self.config.recipe.length(len(self.data.train.rows)) * share), 1)

    def stage_steps(self, stage: Stage) -> int:
        return self.steps(REFIT_SHARE if stage.refit else 1.0)

    def new_model(self, stages: Sequence[Stage]) -> Model:
        """It has encoders for the nuisances only if some loss reads them."""
        reads_nuisances = any(stage.reads_nuisances for stage in stages)
        attributes = self.data.attributes if reads_nuisances else self.data.attributes[: self.data.scored]
        value_counts = [len(attribute.values) for attribute in attributes]
        rows = self.data.train.rows
        encoder = self.config.recipe.encoder
        model = Model(encoder, rows.shape, value_counts, self.config.seed, self.data.scored)
        model.check(rows.read(slice(3)), encoder)
        model.fit_scaling(rows)
        return model

    def new_job(self, model: Model, stage: Stage, modes: ModeLabels, steps: int) -> Job:
        return Job(
            model=model,
            stage=stage,
            recipe=self.config.recipe,
            rows=self.data.validation.rows if stage.refit else self.data.train.rows,
            attributes=self.data.attributes,
            modes=modes.validation if stage.refit else modes.train,
            mode_counts=modes.counts,
            seed=self.config.seed,
            steps=steps,
        )


def fit(inputs: Sequence[RunInput], device: torch.device, on_progress: OnProgress | None = None) -> list[Run | Failure]:
    """Train and score each config on its data. Runs share all the pre-training and discovery that they can."""
    states = [_RunState.start(given) for given in inputs]
    pretraining = _plan_pretraining(states)
    total_steps = sum(job.steps for job in pretraining)
    total_steps += sum(state.stage_steps(stage) for state in states for stage in state.method.stages)

    def report(activity: str) -> None:
        if on_progress is not None:
            done = sum(job.step for job in pretraining) + sum(job.step for state in states for job in state.jobs)
            live = {state.config.key: state.jobs[-1] for state in states if state.jobs and state.jobs[-1].step}
            on_progress(Progress(done / total_steps, activity, live))

    train(pretraining, device, partial(report, "Pre-training"))
    _assign_modes(states, partial(report, "Finding modes"))
    while unfinished := [state for state in states if len(state.jobs) < len(state.method.stages)]:
        train([_start_next_stage(state) for state in unfinished], device, partial(report, "Training"))
    report("Scoring")
    return [_finish(state) for state in states]


def _plan_pretraining(states: list[_RunState]) -> list[Job]:
    """Give each run the pre-training that its discovery needs, and return the distinct ones."""
    jobs: dict[Hashable, Job] = {}
    for state in states:
        name = pretraining_of(state.config)
        if name is None:
            continue
        recipe = state.config.recipe
        without_constraint_settings = recipe.replace(strength=1, mode_weight=1, critic_steps=1)
        key = id(state.data), state.config.seed, name, without_constraint_settings
        if key not in jobs:
            stage = PRETRAININGS[name]
            steps = state.steps(recipe.pretraining)
            jobs[key] = state.new_job(state.new_model([stage]), stage, no_modes(state.data), steps)
        state.pretrained = jobs[key]
    return list(jobs.values())


def _assign_modes(states: list[_RunState], report: Callable[[], None]) -> None:
    """Only the method's row decides where a run's modes come from."""
    same_discovery: dict[Hashable, list[_RunState]] = defaultdict(list)
    for state in states:
        config = state.config
        match state.method.modes:
            case None:
                state.modes = no_modes(state.data)
            case "true":
                state.modes = true_modes(state.data)
            case "own":
                untrained = state.new_job(state.new_model(state.method.stages), Stage(), no_modes(state.data), steps=0)
                state.modes = discovered_modes(state.data, config, DISCOVERIES["base"], untrained)
            case "discovered" if state.given_modes is not None:
                state.modes = state.given_modes
            case "discovered":
                key = id(state.data), state.pretrained, config.seed, config.discovery, config.modes, config.mode_labels
                same_discovery[key].append(state)
    groups = list(same_discovery.values())
    if groups:
        report()
    large_data_sets = {id(first.data) for first, *_ in groups if first.data.train.rows.values > THREADED_VALUES}
    with devices.threaded_map(len(large_data_sets)) as parallel_map:
        for _ in parallel_map(_discover_once, groups):
            report()


def _discover_once(states: list[_RunState]) -> None:
    first = states[0]
    started = time.perf_counter()
    modes = discovered_modes(first.data, first.config, DISCOVERIES[str(first.config.discovery)], first.pretrained)
    seconds = time.perf_counter() - started + (first.pretrained.seconds if first.pretrained else 0)
    for state in states:
        state.modes = modes
        state.discovery_seconds = seconds


def _start_next_stage(state: _RunState) -> Job:
    stage = state.method.stages[len(state.jobs)]
    model = state.jobs[0].model if state.jobs else state.new_model(state.method.stages)
    job = state.new_job(model, stage, state.modes, state.stage_steps(stage))
    validation_rows = state.data.validation.rows
    if state.method.modes == "own":
        job.callbacks.append(
            partial(recluster, validation_rows=validation_rows, validation_modes=state.modes.validation)
        )
    if state.config.recipe.early_stopping and not stage.refit:
        job.callbacks.append(EarlyStopping(validation_rows, state.modes.validation))
    lies_in_a_plane = state.data.train.rows.shape == (2,)
    if lies_in_a_plane:
        job.callbacks.append(state.snapshots)
    state.jobs.append(job)
    return job


def _finish(state: _RunState) -> Run | Failure:
    config = state.config
    data = state.data
    job = state.jobs[0]
    if job.diverged or (state.pretrained and state.pretrained.diverged):
        cause = f"{state.method.label} diverged on seed {config.seed}."
        return Failure(config, f"{cause} Lower its rate or its strength, and train it again.")
    modes = state.modes
    if state.method.modes == "own":
        modes = scored(modes, data, job.model.encode(data.train.rows).numpy())

    scores, details = evaluate(job.model, data)
    scores |= validate(job.model, data.validation.rows, modes.validation) | modes.scores
    loss_parameters = sum(objective.parameter_counts[unit] for objective, unit in job.objectives)
    scores["parameters"] = sum(parameter.numel() for parameter in job.model.parameters()) + loss_parameters
    scores["seconds"] = state.discovery_seconds + sum(stage_job.seconds for stage_job in state.jobs)
    details |= {"losses": job.losses, "steps": job.steps, **modes.details}

    arrays = {}
    if state.method.modes:
        arrays["modes"] = modes.train[:, TARGET].short()
        arrays["validation_modes"] = modes.validation[:, TARGET].short()
    if state.snapshots.frames:
        arrays["snapshots"] = torch.stack(state.snapshots.frames).cpu()
    return Run(config, scores, details, job.model.weights(data.scored), arrays)
