"""SD-HC+ and our discovery against their targets, on seeds 0-4: `python -m benchmarks.accuracy [--mnist DIR]`.

The headline comparisons are `sdhc reproduce`'s. These are the settings around them.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd

import sdhc
from sdhc.data.dataset import TARGET, Rows, Split
from sdhc.discovery.cellwise import cell_wise
from sdhc.runs.run import dataset

TOY_MODES = 3
"""Under each target value."""


def mean_scores(**settings: Any) -> pd.DataFrame:
    """Each method's means over the seeds."""
    frame = sdhc.compare(seeds=range(5), cache=False, **settings).to_pandas()
    return frame.groupby("method").mean(numeric_only=True)


def gaps_to_limit() -> None:
    print("SD-HC+, points below the limit on test 3 (target 1.5; 4 at cor_h 0.41)")
    gaps = {}
    for sigma in (0.1, 0.2, 0.3, 0.4):
        for cor_h in (0, 0.07, 0.15, 0.28, 0.41):
            percents = 100 * mean_scores(methods="sd-hc-plus", sigma=sigma, cor_h=cor_h).loc["sd-hc-plus"]
            gaps[sigma, cor_h] = percents["limit"] - percents["test3"]
    print(pd.Series(gaps).unstack().round(1).rename_axis(index="sigma", columns="cor_h"))


def automatic_counts() -> None:
    """How often discovery counts the toy data's modes rightly: with all three, and with only one left in."""
    for sigma in (0.1, 0.2, 0.3):
        splits = [dataset(sdhc.Request(sigma=sigma).data_config(), seed).train for seed in range(10)]
        found_three = sum(_found_counts(split.rows) == [TOY_MODES, TOY_MODES] for split in splits)
        found_one = sum(_found_counts(_first_modes(split)) == [1, 1] for split in splits)
        print(
            f"Automatic count at sigma {sigma}: 3 modes on {found_three} of 10 seeds, and a single mode on {found_one}"
        )


def _first_modes(split: Split) -> Rows:
    """The rows in the first mode of each target value."""
    assert split.true_modes is not None
    return split.rows.take(split.true_modes[:, TARGET] % TOY_MODES == 0)


def _found_counts(rows: Rows) -> list[int]:
    target = rows.target.numpy()
    modes = cell_wise(rows.read().numpy(), target, rows.nuisance.numpy(), None, np.random.default_rng(0))
    return [int(modes[target == value].max()) + 1 for value in (0, 1)]


def nearby_settings(data: str, source: str | None) -> None:
    cases: dict[str, dict[str, Any]] = {
        "default": {"methods": "base,a-cmi,sd-hc,sd-hc-t,sd-hc-plus,limit"},
        "no hidden correlation": {"methods": "base,sd-hc,sd-hc-plus", "cor_h": 0},
        "twice the modes": {"methods": "sd-hc-plus", "modes": 2 * sdhc.DATASETS[data].modes},
    }
    for name, settings in cases.items():
        means = mean_scores(data=data, source=source, **settings)
        table = 100 * means[["test1", "test3"]]
        table["seconds"] = means["seconds"]
        print(f"{data}, {name}", table.round(2).to_string(), sep="\n", flush=True)


def discovery_time() -> None:
    """On many copies of the toy rows, projected into 50 noisy columns."""
    rows = dataset(sdhc.Request().data_config(), 0).train.rows
    for copies in (10, 100):
        rng = np.random.default_rng(0)
        projected = np.tile(rows.read(), (copies, 1)) @ rng.standard_normal((2, 50))
        x = (projected + 0.3 * rng.standard_normal(projected.shape)).astype(np.float32)
        target = np.tile(rows.target, copies)
        nuisance = np.tile(rows.nuisance, copies)
        started = time.perf_counter()
        cell_wise(x, target, nuisance, TOY_MODES, rng)
        print(f"Cell-wise discovery, {len(x):,} rows of 50: {time.perf_counter() - started:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mnist", help="A folder of MNIST's files, in place of the offline digits.")
    arguments = parser.parse_args()
    gaps_to_limit()
    automatic_counts()
    discovery_time()
    nearby_settings("toy", None)
    nearby_settings("cmnist", arguments.mnist)


if __name__ == "__main__":
    main()
