"""`compare`: answer each config from the store, or train it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sdhc.config import RunConfig, by_data
from sdhc.data.dataset import Dataset
from sdhc.registry import load_plugins
from sdhc.runs import store
from sdhc.runs.fitting import OnProgress, Progress, fit
from sdhc.runs.request import Request
from sdhc.runs.run import Comparison, Run, dataset
from sdhc.training import devices

WAVE_VALUES = 2**23
"""Runs are trained in waves whose data holds about this many values, which bounds memory on the CPU."""
WAVE_RUNS = 256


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
    return execute(Request(data=data, **settings).configs(), device, cache, on_progress)


def execute(
    configs: Sequence[RunConfig],
    device: str = "auto",
    cache: bool = True,
    on_progress: OnProgress | None = None,
    weights: bool = False,
) -> Comparison:
    """Run any mixture of configs, stacking what can be stacked. With `weights`, a run stored without them is redone."""
    load_plugins()
    started = time.perf_counter()
    chosen = devices.resolve(device)
    outcomes: dict[str, Run | str] = {}
    if cache:
        outcomes |= {config.key: run for config in configs if (run := store.find(config, weights))}
    missing = list({config.key: config for config in configs if config.key not in outcomes}.values())
    done = 0

    def report(progress: Progress) -> None:
        if on_progress is not None:
            on_progress(replace(progress, share=(done + progress.share * len(wave)) / len(missing)))

    for wave in _waves(missing, WAVE_VALUES * (1 if chosen.type == "cpu" else 32)):
        results = fit(wave, chosen, on_progress and report)
        outcomes |= {config.key: result for (config, _), result in zip(wave, results, strict=True)}
        done += len(wave)
        if cache:
            store.remember([result for result in results if isinstance(result, Run)])
    ordered = [outcomes[config.key] for config in configs]
    runs = [one for one in ordered if isinstance(one, Run)]
    failures = [one for one in ordered if isinstance(one, str)]
    return Comparison(runs, time.perf_counter() - started, failures)


def _waves(configs: Sequence[RunConfig], most: int) -> Iterator[list[tuple[RunConfig, Dataset]]]:
    wave: list[tuple[RunConfig, Dataset]] = []
    values = 0
    for alike in by_data(configs):
        data = dataset(alike[0].data, alike[0].seed)
        wave += [(config, data) for config in alike]
        values += data.train.rows.values
        if values > most or len(wave) >= WAVE_RUNS:
            yield wave
            wave = []
            values = 0
    if wave:
        yield wave
