"""What a study keeps of each run: one flat record of its scores and measures."""

from collections.abc import Iterable
from typing import Any

from sdhc.config import RunConfig
from sdhc.data.dataset import Dataset
from sdhc.evaluation.disentanglement import disentanglement
from sdhc.execution.backends import in_this_process
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Measure, Need, Task
from sdhc.progress import OnProgress
from sdhc.runs.run import Comparison, Failure, Run

Record = dict[str, Any]
"""JSON values. That of a run that diverged holds only `failure`."""


def score_runs(
    wanted: Iterable[tuple[RunConfig, Iterable[Measure]]], resources: Resources, on_progress: OnProgress | None = None
) -> dict[str, Record]:
    """Each config's record, with the measures that were asked of it, by the config's key."""
    tasks = [Task(config, Need.SCORES, frozenset([attribute_limits, *measures])) for config, measures in wanted]
    outcomes = execute(tasks, resources, on_progress)
    records: dict[str, Record] = {}
    for task in tasks:
        key = task.config.key
        outcome = outcomes[key]
        if isinstance(outcome, Failure):
            records[key] = {"failure": outcome.message}
            continue
        record = records.setdefault(key, dict(outcome.scores))
        for name in sorted(measure.__name__ for measure in task.measures):
            record |= outcome.extras[name]
    return records


def attribute_limits(run: Run, data: Dataset) -> Record:
    """Each scored attribute's limit, where there are several."""
    if data.scored == 1:
        return {}
    return {f"limit_{attribute.name}": limit for attribute, limit in zip(data.attributes, data.limits, strict=False)}


def disentanglement_scores(run: Run, data: Dataset) -> Record:
    """`mi` and `dci_i`."""
    return disentanglement(run.model, data, run.config.seed)


def train_reference(config: RunConfig, data: Dataset) -> Run:
    """A further run that a measure needs, on the data that its worker already holds."""
    comparison = Comparison.of(list(in_this_process([Task(config, data=data)], "cpu").values()))
    comparison.raise_failures()
    return comparison.runs[0]
