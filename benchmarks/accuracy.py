"""SD-HC+ and our discovery against their targets, on seeds 0-4: `python -m benchmarks.accuracy [--mnist DIR]`.

The headline comparisons are `sdhc reproduce`'s. These are the settings around them.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd

import sdhc
from sdhc.discovery.cellwise import cell_wise
from sdhc.runs.run import dataset


def means(**settings: Any) -> pd.DataFrame:
    frame = sdhc.compare(seeds=range(5), cache=False, **settings).to_pandas()
    return 100 * frame.groupby("method").mean(numeric_only=True)


def toy() -> None:
    print("SD-HC+, points below the limit on test 3 (target 1.5; 4 at cor_h 0.41)")
    gaps = {}
    for sigma in (0.1, 0.2, 0.3, 0.4):
        for cor_h in (0, 0.07, 0.15, 0.28, 0.41):
            own = means(methods="sd-hc-plus", sigma=sigma, cor_h=cor_h).iloc[0]
            gaps[sigma, cor_h] = own["limit"] - own["test3"]
    print(pd.Series(gaps).unstack().round(1).rename_axis("sigma", axis=0).rename_axis("cor_h", axis=1))
    for sigma in (0.1, 0.2, 0.3):
        splits = [dataset(sdhc.Request(sigma=sigma).data_config(), seed).train for seed in range(10)]
        three, one = (
            sum(_counts(split, only) == [count] * 2 for split in splits) for count, only in ((3, False), (1, True))
        )
        print(f"Automatic count at sigma {sigma}: 3 modes on {three} of 10 seeds, and a single mode on {one}")


def _counts(split: Any, single: bool) -> list[int]:
    rows = split.rows.take(split.true_modes[:, 0] % 3 == 0) if single else split.rows
    target, nuisance = rows.labels.numpy().T
    found = cell_wise(rows.read().numpy(), target, nuisance, None, np.random.default_rng(0))
    return [int(found[target == value].max()) + 1 for value in (0, 1)]


def around(data: str, source: str | None) -> None:
    twice = 2 * sdhc.DATASETS[data].modes
    cases: dict[str, dict[str, Any]] = {
        "default": {"methods": "base,a-cmi,sd-hc,sd-hc-t,sd-hc-plus,limit"},
        "no hidden correlation": {"methods": "base,sd-hc,sd-hc-plus", "cor_h": 0},
        "twice the modes": {"methods": "sd-hc-plus", "modes": twice},
    }
    for name, settings in cases.items():
        frame = means(data=data, source=source, **settings).assign(seconds=lambda own: own.seconds / 100)
        print(f"{data}, {name}", frame[["test1", "test3", "seconds"]].round(2).to_string(), sep="\n", flush=True)


def scale() -> None:
    rows = dataset(sdhc.Request().data_config(), 0).train.rows
    for copies in (10, 100):
        rng = np.random.default_rng(0)
        x = np.tile(rows.read(), (copies, 1))
        labels = np.tile(rows.labels, (copies, 1))
        x = (x @ rng.standard_normal((2, 50)) + 0.3 * rng.standard_normal((len(x), 50))).astype(np.float32)
        started = time.perf_counter()
        cell_wise(x, labels[:, 0], labels[:, 1], 3, rng)
        print(f"Cell-wise discovery, {len(x):,} rows of 50: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mnist", help="A folder of MNIST's files, in place of the offline digits.")
    toy()
    scale()
    around("toy", None)
    around("cmnist", parser.parse_args().mnist)
