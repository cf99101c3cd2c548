"""From configs and their data to finished runs: pre-training, discovery, each stage, and evaluation."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import torch

from sdhc.config import RunConfig
from sdhc.data.dataset import Dataset
from sdhc.discovery import DISCOVERIES
from sdhc.evaluation.accuracy import evaluate
from sdhc.methods import METHODS, PRETRAININGS
from sdhc.methods.method import Method, Stage
from sdhc.networks.model import Model
from sdhc.runs import labelling
from sdhc.runs.callbacks import EarlyStopping, Snapshots, recluster, validate
from sdhc.runs.labelling import Labelling
from sdhc.runs.run import Run
from sdhc.training import devices
from sdhc.training.job import Job
from sdhc.training.loop import train

REFIT_SHARE = 0.25
THREADED_VALUES = 2**23
"""Discovery on more input values than this is mostly NumPy's work, so several data sets can have a thread each."""


@dataclass(frozen=True)
class Progress:
    share: float
    """From 0 to 1."""
    activity: str
    live: Sequence[tuple[RunConfig, Job]] = ()
    """The runs in training. Each job's `model`, `step` and `losses` are current."""


OnProgress = Callable[[Progress], None]
"""Called many times a run. Raise from it to cancel."""


@dataclass(eq=False)
class _Task:
    config: RunConfig
    data: Dataset
    method: Method
    pretrained: Job | None = None
    modes: Labelling = field(init=False)
    jobs: list[Job] = field(default_factory=list)
    snapshots: Snapshots = field(default_factory=Snapshots)
    seconds: float = 0.0

    @property
    def steps(self) -> int:
        return self.config.recipe.length(len(self.data.train.rows))

    def model(self, stage: Stage) -> Model:
        attributes = self.data.attributes[: None if stage.pairs else self.data.scored]
        rows = self.data.train.rows
        config = self.config
        model = Model(
            config.recipe.encoder, rows.shape, [len(one.values) for one in attributes], config.seed, self.data.scored
        )
        model.check(rows.read(slice(3)), config.recipe.encoder)
        model.fit_scaling(rows)
        return model

    def job(self, model: Model, stage: Stage, modes: Labelling, steps: int) -> Job:
        split, own = (self.data.validation, modes.validation) if stage.refit else (self.data.train, modes.train)
        config = self.config
        return Job(model, stage, config.recipe, split.rows, self.data.attributes, own, modes.counts, config.seed, steps)


def fit(
    work: Sequence[tuple[RunConfig, Dataset]], device: torch.device, on_progress: OnProgress | None = None
) -> list[Run | str]:
    """Train and score each config on its data, sharing all that they have in common. A diverged run is a message."""
    tasks = [_Task(config, data, METHODS[config.method]) for config, data in work]
    for task in tasks:
        task.data = task.data.blind() if task.method.blind else task.data
    pretraining = _pretraining(tasks)
    stages = [(task, stage) for task in tasks for stage in task.method.stages]
    total = sum(job.steps for job in pretraining) + sum(_steps(task, stage) for task, stage in stages)

    def report(activity: str) -> None:
        if on_progress is not None:
            done = sum(job.step for job in pretraining) + sum(job.step for task in tasks for job in task.jobs)
            live = [(task.config, task.jobs[-1]) for task in tasks if task.jobs and task.jobs[-1].step]
            on_progress(Progress(done / total, activity, live))

    train(pretraining, device, lambda: report("Pre-training"))
    _label(tasks, lambda: report("Finding modes"))
    for depth in range(max((len(task.method.stages) for task in tasks), default=0)):
        jobs = [_next_job(task) for task in tasks if depth < len(task.method.stages)]
        train(jobs, device, lambda: report("Training"))
    report("Scoring")
    return [_finish(task) for task in tasks]


def _steps(task: _Task, stage: Stage) -> int:
    return max(round(task.steps * REFIT_SHARE), 1) if stage.refit else task.steps


def _pretraining(tasks: list[_Task]) -> list[Job]:
    jobs: dict[Hashable, Job] = {}
    for task in tasks:
        if name := labelling.pretraining_of(task.config):
            stage = PRETRAININGS[name]
            recipe = task.config.recipe
            key = id(task.data), task.config.seed, name, recipe.replace(strength=1, mode_weight=1, critic_steps=1)
            if key not in jobs:
                steps = max(round(task.steps * recipe.pretraining), 1)
                jobs[key] = task.job(task.model(stage), stage, labelling.no_modes(task.data), steps)
            task.pretrained = jobs[key]
    return list(jobs.values())


def _label(tasks: list[_Task], report: Callable[[], None]) -> None:
    sharing: dict[Hashable, list[_Task]] = defaultdict(list)
    for task in tasks:
        config = task.config
        data = task.data
        if task.method.modes == "own":
            untrained = task.job(task.model(task.method.stages[0]), Stage(), labelling.no_modes(data), 0)
            task.modes = labelling.discover(data, config, DISCOVERIES["base"], untrained)
        elif config.discovery is None:
            task.modes = labelling.true_modes(data) if task.method.modes else labelling.no_modes(data)
        else:
            key = id(data), task.pretrained, config.seed, config.discovery, config.modes, config.mode_labels
            sharing[key].append(task)
    groups = list(sharing.values())
    large = {id(first.data) for first, *_ in groups if first.data.train.rows.values > THREADED_VALUES}
    if groups:
        report()
    with devices.mapping(len(large)) as each:
        for _ in each(_discover, groups):
            report()


def _discover(sharing: list[_Task]) -> None:
    first = sharing[0]
    started = time.perf_counter()
    modes = labelling.discover(first.data, first.config, DISCOVERIES[str(first.config.discovery)], first.pretrained)
    seconds = time.perf_counter() - started + (first.pretrained.seconds if first.pretrained else 0)
    for task in sharing:
        task.modes = modes
        task.seconds = seconds


def _next_job(task: _Task) -> Job:
    stages = task.method.stages
    stage = stages[len(task.jobs)]
    model = task.jobs[0].model if task.jobs else task.model(max(stages, key=lambda one: one.pairs))
    job = task.job(model, stage, task.modes, _steps(task, stage))
    if task.method.modes == "own":
        job.callbacks.append(recluster)
    if task.config.recipe.early_stopping and not stage.refit:
        job.callbacks.append(EarlyStopping(task.data.validation.rows, task.modes.validation))
    if model.centre.shape == (2,):
        job.callbacks.append(task.snapshots)
    task.jobs.append(job)
    return job


def _finish(task: _Task) -> Run | str:
    config = task.config
    data = task.data
    job = task.jobs[0]
    if job.diverged:
        return (
            f"{task.method.label} diverged on seed {config.seed}. Lower its rate or its strength, and train it again."
        )
    if task.method.modes == "own":
        labelling.judge(task.modes, data, job.model.encode(data.train.rows).numpy())
    scores, details = evaluate(job.model, data)
    scores |= validate(job.model, data.validation.rows, task.modes.validation) | task.modes.scores
    auxiliary = sum(objective.sizes[unit] for objective, unit in job.objectives)
    scores["parameters"] = sum(parameter.numel() for parameter in job.model.parameters()) + auxiliary
    scores["seconds"] = task.seconds + sum(one.seconds for one in task.jobs)
    details |= {"losses": job.losses, "steps": job.steps, **task.modes.details}
    arrays = {"modes": task.modes.train[:, 0].short()} if task.method.modes else {}
    if task.method.modes:
        arrays["validation_modes"] = task.modes.validation[:, 0].short()
    if task.snapshots.frames:
        arrays["snapshots"] = torch.stack(task.snapshots.frames).cpu()
    return Run(config, scores, details, job.model.weights(data.scored), arrays)
