"""`compare`: some methods on one data setting, trained in this process."""

import time
from collections.abc import Sequence
from typing import Any

from sdhc.config import RunConfig
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Need, Task
from sdhc.progress import OnProgress
from sdhc.runs.request import Request
from sdhc.runs.run import Comparison

MAX_BATCH_RUNS = 256
"""Larger than a study's batch: someone waits for the whole comparison, and a wide stack gives it soonest."""


def compare(
    data: str = "toy",
    *,
    device: str = "auto",
    cache: bool = True,
    on_progress: OnProgress | None = None,
    **settings: Any,
) -> Comparison:
    """Train and score some methods on one data setting.

    Args:
        data: A data set's name.
        device: "auto", "cpu", "cuda" or "mps".
        cache: Whether to reuse stored runs, and store new ones.
        on_progress: Called as training goes; raise from it to cancel.
        settings: Any field of `Request`: sigma, cor_h, methods, seeds, modes, discovery, source, schedule and so on.
    """
    return compare_configs(Request(data=data, **settings).configs(), device, cache, on_progress)


def compare_configs(
    configs: Sequence[RunConfig],
    device: str = "auto",
    cache: bool = True,
    on_progress: OnProgress | None = None,
    need: Need = Need.RUN,
) -> Comparison:
    """The same for any mixture of configs. The runs come in their order."""
    started = time.perf_counter()
    resources = Resources(workers=1, device=device, cache=cache, stack=MAX_BATCH_RUNS)
    outcomes = execute([Task(config, need) for config in configs], resources, on_progress)
    return Comparison.of([outcomes[config.key] for config in configs], time.perf_counter() - started)
