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
from sdhc.runs.run import dataset

METHODS = ("base", "a-cmi", "sd-hc", "sd-hc-t")


class Cases:
    def __init__(self, script: str, mnist: str | None) -> None:
        self.script = script
        self.mnist = mnist
        self.baseline = cache(self._baseline)

    def _baseline(self, data: str) -> float:
        """Its seconds for the four methods and one seed. On CMNIST it times slices, and scales them up."""
        sliced = ["--sigma", "0.5", "--time-only"] if data == "cmnist" else []
        plain = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}  # sdhc sets it
        outputs = [
            subprocess.check_output([sys.executable, self.script, data, "--method", m, *sliced], env=plain)
            for m in METHODS
        ]
        frame = pd.DataFrame(map(json.loads, outputs))
        print(f"Baseline, {data}, seed 0: {frame.seconds.sum():.1f} s", *_accuracies(frame), sep="\n  ", flush=True)
        return float(frame.seconds.sum())

    def toy(self) -> None:
        """Each repeat takes new seeds, so nothing is reused."""
        baseline = self.baseline("toy")
        _against("Toy, 4 runs", baseline, 100, [_timed(seeds=seed) for seed in range(5)])
        _against("Toy, 20 runs", 5 * baseline, 200, [_timed(seeds=range(at, at + 5)) for at in (5, 10, 15)])

    def cmnist(self) -> None:
        baseline = self.baseline("cmnist")
        _against("CMNIST, offline digits, 4 runs", baseline, 300, [_timed(data="cmnist", seeds=s) for s in range(3)])
        if self.mnist:
            _against("CMNIST, all digits, 4 runs", baseline, 100, [_timed(data="cmnist", source=self.mnist)])

    def memory(self) -> None:
        result = _timed(data="cmnist", source=self.mnist, seeds=range(5))
        print(f"CMNIST, 20 runs: {result.seconds:.1f} s (target 2000 MB)", *_accuracies(result.to_pandas()), sep="\n  ")

    def paper(self) -> None:
        """The baseline's own schedule and discovery for 5 seeds: whole on toy data, and from two slices on CMNIST."""
        settings = {"schedule": "paper", "discovery": "base", "seeds": range(5)}
        slices = (3, 27)
        toy = _timed(**settings).seconds
        short, long = (_timed(data="cmnist", source=self.mnist, **settings, options={"steps": n}) for n in slices)
        config = long.runs[0].config
        built = dataset(config.data, 0)
        # The baseline has no validation split, so its epochs are longer than ours.
        steps = config.recipe.replace(steps=None).length(len(built.train.rows) + len(built.validation.rows))
        # The runs' own seconds are used, as they leave out scoring, which does not grow with the steps.
        first, second = (sum(run.scores["seconds"] for run in one.runs) for one in (short, long))
        cmnist = long.seconds + (second - first) / (slices[1] - slices[0]) * (steps - slices[1])
        for data, seconds, target in (("toy", toy, 8), ("cmnist", cmnist, 2)):
            ratio = 5 * self.baseline(data) / seconds
            print(f"{data}, paper schedule, 20 runs: {seconds:.0f} s, {ratio:.1f}x (target {target})", flush=True)

    def seeds(self) -> None:
        frame = (
            _timed(methods="base,sd-hc", seeds=range(100))
            .to_pandas()
            .pivot(index="seed", columns="method", values="test3")
        )
        below = (frame["sd-hc"] < frame["base"]).sum()
        own = 100 * frame["sd-hc"]
        print(f"SD-HC is below BASE on {below} of 100 seeds (target 2); mean {own.mean():.1f}, worst {own.min():.1f}")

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
            for graphs, repeats in (("1", 4), ("0", 1)):  # the first of the four warms CUDA up
                with mock.patch.dict(os.environ, SDHC_CUDA_GRAPHS=graphs):
                    *_, result = results = [_timed(device="cuda", **settings) for _ in range(repeats)]
                seconds = statistics.median(one.seconds for one in results[-3:])
                how = f"with{'out' * (graphs == '0')} graphs: {seconds:.2f} s (target {target})"
                print(f"{name}, {how}", *_accuracies(result.to_pandas()), sep="\n  ", flush=True)


def _timed(**settings: Any) -> Any:
    return sdhc.compare(**{"methods": METHODS, "device": "cpu", "cache": False} | settings)


def _accuracies(frame: pd.DataFrame) -> list[str]:
    tests = frame.groupby("method", sort=False)[list(frame.filter(regex=r"^test\d$"))].mean().dropna(axis=1)
    return (
        []
        if tests.empty
        else [f"{name:8} " + " / ".join(f"{100 * s:.1f}" for s in row) for name, row in tests.iterrows()]
    )


def _against(name: str, baseline: float, target: int, results: list[Any]) -> None:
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
    for data in ("toy", "cmnist"):
        _timed(data=data, seeds=999, options={"steps": 4})
    for name in arguments.cases or on_cpu:
        with Peak(children=False) as peak:
            getattr(cases, name)()
        print(f"Peak memory, {name}: {peak.megabytes} MB\n", flush=True)


if __name__ == "__main__":
    main()
