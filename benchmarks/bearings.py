"""Run MFD's encoder on the Case Western bearing data. It is a stand-in for MFD, never to be reported as MFD.

python benchmarks/bearings.py FILE.npz

The file holds `x` (recordings, samples), and each recording's `fault` and `load_hp`.
"""

import argparse

import numpy as np

from sdhc.config import DataConfig
from sdhc.data.sensors.sets import SensorSet
from sdhc.data.sensors.windows import Recording, Windows, cut_windows
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Task
from sdhc.runs.request import Request
from sdhc.runs.run import Failure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--steps", type=int, default=150)
    arguments = parser.parse_args()
    arrays = np.load(arguments.file, allow_pickle=False)
    faults, codes = np.unique(arrays["fault"], return_inverse=True)

    def read(_: object) -> Windows:
        rows = zip(arrays["x"], codes, arrays["load_hp"], strict=True)
        recordings = (Recording(x[:, None], fault, f"{load} hp") for x, fault, load in rows)
        return cut_windows(recordings, length=5120, step=4096)

    config = DataConfig(name="mfd", fold=0, source=arguments.file)
    data = SensorSet("", (), read, tuple(map(str, faults)), folds=4).build(config, seed=0)
    request = Request(data="mfd", options={"steps": arguments.steps})
    tasks = [Task(request.config(config, method, seed=0), data=data) for method in ("base", "sd-hc-plus")]
    for run in execute(tasks, Resources()).values():
        print(run if isinstance(run, Failure) else f"{run.label}: {run.scores['accuracy']:.1%} on the held-out load")


if __name__ == "__main__":
    main()
