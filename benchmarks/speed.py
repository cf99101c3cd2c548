"""The product against the baseline, in one run: `python -m benchmarks.speed BASELINE.py [--mnist DIR] [CASE ...]`.

The baseline is Algorithm 1 in plain PyTorch, as a script that prints its seconds and accuracies as JSON. The
product's times are from a warm process, and include discovery and evaluation, which the baseline's leave out.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import sdhc
from benchmarks.measuring import Peak
from sdhc.evaluation.embedding import tsne
from sdhc.runs.run import Comparison, dataset

METHODS = ("base", "a-cmi", "sd-hc", "sd-hc-t")


class Cases:
    """Each public method is one case, by the name that the command line gives it."""

    def __init__(self, script: str, mnist: str | None) -> None:
        self.script = script
        self.mnist = mnist
        self.baseline = cache(self._baseline)

    def _baseline(self, data: str) -> float:
        """Its seconds for the four methods and one seed. On CMNIST it times slices, and scales them up."""
        flags = ["--sigma", "0.5", "--time-only"] if data == "cmnist" else []
        environment = dict(os.environ)
        environment.pop("GOMP_SPINCOUNT", None)  # It is sdhc's setting, and no part of the baseline.
        outputs = [
            subprocess.check_output([sys.executable, self.script, data, "--method", method, *flags], env=environment)
            for method in METHODS
        ]
        frame = pd.DataFrame(map(json.loads, outputs))
        print(f"Baseline, {data}, seed 0: {frame.seconds.sum():.1f} s", *_accuracies(frame), sep="\n  ", flush=True)
        return float(frame.seconds.sum())

    def toy(self) -> None:
        """Each repeat takes new seeds, so nothing is reused."""
        baseline = self.baseline("toy")
        single_seeds = [_compare(seeds=seed) for seed in range(5)]
        _print_speedup("Toy, 4 runs", single_seeds, baseline, target=100)
        five_seeds = [_compare(seeds=range(first, first + 5)) for first in (5, 10, 15)]
        _print_speedup("Toy, 20 runs", five_seeds, 5 * baseline, target=200)

    def cmnist(self) -> None:
        baseline = self.baseline("cmnist")
        offline = [_compare(data="cmnist", seeds=seed) for seed in range(3)]
        _print_speedup("CMNIST, offline digits, 4 runs", offline, baseline, target=300)
        if self.mnist:
            whole = [_compare(data="cmnist", source=self.mnist)]
            _print_speedup("CMNIST, all digits, 4 runs", whole, baseline, target=100)

    def memory(self) -> None:
        result = _compare(data="cmnist", source=self.mnist, seeds=range(5))
        print(f"CMNIST, 20 runs: {result.seconds:.1f} s (target 2000 MB)", *_accuracies(result.to_pandas()), sep="\n  ")

    def paper(self) -> None:
        """The baseline's own schedule and discovery for 5 seeds: whole on toy data, and from two slices on CMNIST."""
        settings = {"schedule": "paper", "discovery": "base", "seeds": range(5)}
        toy = _compare(**settings).seconds
        cmnist = self._extrapolated_cmnist_seconds(settings)
        for data, seconds, target in (("toy", toy, 8), ("cmnist", cmnist, 2)):
            ratio = 5 * self.baseline(data) / seconds
            print(f"{data}, paper schedule, 20 runs: {seconds:.0f} s, {ratio:.1f}x (target {target})", flush=True)

    def _extrapolated_cmnist_seconds(self, settings: dict[str, Any]) -> float:
        few_steps = 3
        more_steps = 27
        short = _compare(data="cmnist", source=self.mnist, **settings, options={"steps": few_steps})
        long = _compare(data="cmnist", source=self.mnist, **settings, options={"steps": more_steps})
        seconds_per_step = (_training_seconds(long) - _training_seconds(short)) / (more_steps - few_steps)

        config = long.runs[0].config
        data = dataset(config.data, 0)
        # The baseline has no validation split, so its epochs are longer than ours.
        all_steps = config.recipe.replace(steps=None).length(len(data.train.rows) + len(data.validation.rows))
        return long.seconds + seconds_per_step * (all_steps - more_steps)

    def seeds(self) -> None:
        runs = _compare(methods="base,sd-hc", seeds=range(100)).to_pandas()
        percents = 100 * runs.pivot(index="seed", columns="method", values="test3")
        sd_hc = percents["sd-hc"]
        below = (sd_hc < percents["base"]).sum()
        print(
            f"SD-HC is below BASE on {below} of 100 seeds (target 2); mean {sd_hc.mean():.1f}, worst {sd_hc.min():.1f}"
        )

    def tsne(self) -> None:
        from openTSNE import TSNE
        from sklearn.manifold import trustworthiness

        (run,) = sdhc.compare("cmnist", methods="base", cache=False).runs
        for rows in (500, 1500):
            z = run.model.encode(dataset(run.config.data, 0).train.rows.take(slice(rows))).numpy()
            for name, embed in (("ours", tsne), ("openTSNE's defaults", TSNE(random_state=0).fit)):
                started = time.perf_counter()
                points = np.asarray(embed(z))
                seconds = time.perf_counter() - started
                print(f"t-SNE, {rows} rows, {name}: {seconds:.2f} s, trustworthiness {trustworthiness(z, points):.3f}")

    def gpu(self) -> None:
        for name, target, settings in (
            ("120 toy runs", 1, {"seeds": range(30)}),
            ("20 CMNIST runs", 8, {"data": "cmnist", "source": self.mnist, "seeds": range(5)}),
        ):
            for how, switch, repeats in (("with graphs", "1", 4), ("without graphs", "0", 1)):
                with mock.patch.dict(os.environ, SDHC_CUDA_GRAPHS=switch):
                    results = [_compare(device="cuda", **settings) for _ in range(repeats)]
                warm = results[-3:]  # The first of four only warms CUDA up.
                seconds = statistics.median(result.seconds for result in warm)
                accuracies = _accuracies(results[-1].to_pandas())
                print(f"{name}, {how}: {seconds:.2f} s (target {target})", *accuracies, sep="\n  ", flush=True)


def _compare(**settings: Any) -> Comparison:
    defaults = {"methods": METHODS, "device": "cpu", "cache": False}
    return sdhc.compare(**(defaults | settings))


def _training_seconds(comparison: Comparison) -> float:
    """The runs' own seconds. They leave out scoring, which does not grow with the steps."""
    return sum(run.scores["seconds"] for run in comparison.runs)


def _accuracies(runs: pd.DataFrame) -> list[str]:
    """A line for each method, of its mean on each test. Runs that were only timed give none."""
    tests = list(runs.filter(regex=r"^test\d$"))
    means = runs.groupby("method", sort=False)[tests].mean().dropna(axis=1)
    if means.empty:
        return []
    return [f"{method:8} " + " / ".join(f"{100 * mean:.1f}" for mean in row) for method, row in means.iterrows()]


def _print_speedup(name: str, results: list[Comparison], baseline: float, target: int) -> None:
    seconds = statistics.median(result.seconds for result in results)
    accuracies = _accuracies(pd.concat(result.to_pandas() for result in results))
    print(f"{name}: {seconds:.2f} s, {baseline / seconds:.0f}x (target {target})", *accuracies, sep="\n  ", flush=True)


def main() -> None:
    on_cpu = ["toy", "cmnist", "memory", "paper", "seeds", "tsne"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline")
    parser.add_argument("cases", nargs="*", choices=[*on_cpu, "gpu", []], help="Default: all but gpu.")
    parser.add_argument("--mnist", help="A folder of MNIST's files. Without it, only the offline digits are timed.")
    arguments = parser.parse_intermixed_args()
    cases = Cases(arguments.baseline, arguments.mnist)
    for data in ("toy", "cmnist"):  # Warms this process up.
        _compare(data=data, seeds=999, options={"steps": 4})
    for name in arguments.cases or on_cpu:
        with Peak(children=False) as peak:
            getattr(cases, name)()
        print(f"Peak memory, {name}: {peak.megabytes} MB\n", flush=True)


if __name__ == "__main__":
    main()
