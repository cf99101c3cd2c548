"""Where runs are kept: shipped with the product, cached, or saved by the user."""

import contextlib
import functools
import json
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from sdhc import cache
from sdhc.config import RunConfig
from sdhc.execution.run_folder import RunFolder, run_of
from sdhc.execution.tasks import Need, Outcomes, Task
from sdhc.paths import CHECKPOINTS, data_folder
from sdhc.runs import checkpoint
from sdhc.runs.run import Failure, Run

SHIPPED_SCORES = "scores.zip"
"""The shipped runs that have no weights, in one file."""


def shipped() -> RunFolder:
    return RunFolder(CHECKPOINTS)


def saved() -> RunFolder:
    """The user's own. Nothing is evicted from it, and an uploaded run never answers for a config."""
    return RunFolder(data_folder() / "runs")


def trash() -> RunFolder:
    """Saved runs that the user has deleted in the app, and can still restore."""
    return RunFolder(data_folder() / "trash")


def find(tasks: Iterable[Task]) -> Outcomes:
    """The outcomes that need no training, as they are cached or shipped."""
    cache_keys = [(task, _cache_key(task)) for task in tasks if task.is_portable]
    cached = cache.read(key for _, key in cache_keys)
    outcomes: Outcomes = {}
    for task, key in cache_keys:
        if outcome := _decode(task, cached.get(key)) or _find_shipped(task):
            outcomes[task.config.key] = outcome
    return outcomes


def find_run(config: RunConfig, need: Need = Need.RUN) -> Run | None:
    outcome = find([Task(config, need)]).get(config.key)
    return outcome if isinstance(outcome, Run) else None


def remember(tasks: Sequence[Task], outcomes: Outcomes) -> None:
    """Cache these tasks' outcomes. A study's failures are cached too, so that it does not repeat them on resuming."""
    contents = {}
    for task in tasks:
        outcome = outcomes[task.config.key]
        if task.is_portable and (task.need is Need.SCORES or isinstance(outcome, Run)):
            contents[_cache_key(task)] = _encode(task, outcome)
    cache.write(contents)


def _cache_key(task: Task) -> str:
    return f"{'scores' if task.need is Need.SCORES else 'run'} {task.config.key}"


def _encode(task: Task, outcome: Run | Failure) -> bytes:
    if isinstance(outcome, Failure):
        return json.dumps({"failure": outcome.message}).encode()
    if task.need is Need.SCORES:
        return json.dumps({"scores": outcome.scores, "extras": outcome.extras}).encode()
    return checkpoint.to_bytes(outcome)


def _decode(task: Task, content: bytes | None) -> Run | Failure | None:
    if content is None:
        return None
    if task.need is not Need.SCORES:
        return run_of(task.config, content)
    stored = json.loads(content)
    if "failure" in stored:
        return Failure(task.config, stored["failure"])
    has_every_measure = all(measure.__name__ in stored["extras"] for measure in task.measures)
    return Run(task.config, stored["scores"], extras=stored["extras"]) if has_every_measure else None


def _find_shipped(task: Task) -> Run | None:
    if task.need is Need.SCORES:
        return None
    run = shipped().find(task.config)
    if run or task.need is Need.WEIGHTS:
        return run
    content = _unzipped(CHECKPOINTS / SHIPPED_SCORES).get(shipped().path(task.config).name)
    return run_of(task.config, content) if content else None


@functools.cache
def _unzipped(path: Path) -> dict[str, bytes]:
    with contextlib.suppress(OSError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
    return {}
