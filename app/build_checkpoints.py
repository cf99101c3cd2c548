"""Rebuilds checkpoints/, the runs that let every page open on results: `python app/build_checkpoints.py`."""

import io
import sys
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from sdhc.config import RunConfig
from sdhc.execution import store
from sdhc.execution.comparing import compare_configs
from sdhc.execution.run_folder import RunFolder
from sdhc.paths import CHECKPOINTS, write_atomically
from sdhc.progress import ignore_progress
from sdhc.runs import checkpoint
from sdhc.runs.request import Request
from sdhc.runs.run import Run
from sdhc_ui import page_runs
from sdhc_ui.page_runs import Sweep

DATA = ("toy", "cmnist")


def comparisons() -> list[RunConfig]:
    """Compare's and the Lesson's. Those of seed 0 keep their weights."""
    requests = [Request(data=data, seeds=page_runs.LESSON_SEEDS) for data in DATA]
    requests.append(page_runs.at_equal_weight(requests[0].replace(methods=["a-cmi"])))
    return [config for request in requests for config in page_runs.with_limit(request)]


def sweeps() -> list[Sweep]:
    """Those of Robustness and Modes."""
    request = Request(seeds=range(page_runs.SWEEP_SEEDS))
    one_method = request.replace(methods=[page_runs.MODES_METHOD])
    return [
        *(Sweep.along(request, name) for name in page_runs.ROBUSTNESS_AXES),
        *(Sweep.along(one_method, name) for name in page_runs.MODES_AXES),
    ]


def _in_full(run: Run) -> Run:
    """With its t-SNE, and without what no page reads."""
    arrays = {name: run.arrays[name] for name in ("modes", "snapshots") if name in run.arrays}
    return replace(
        run, arrays=arrays | {"map": torch.tensor(page_runs.representation_map(ignore_progress, run)).contiguous()}
    )


def _without_weights(run: Run) -> Run:
    details = {name: value for name, value in run.details.items() if name != "losses"}
    arrays = {"modes": run.arrays["modes"]} if run.config.modes else {}
    extras = {"count_curves": page_runs.elbow_and_bic(ignore_progress, run)} if run.config.modes == "auto" else {}
    return Run(run.config, run.scores, details, {}, arrays, extras)


def write(runs: Sequence[Run], folder: Path) -> None:
    """Put these runs in a folder, and then remove the runs that it held before."""
    full = {config.key for config in comparisons() if config.seed == 0}
    run_folder = RunFolder(folder)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for run in runs:
            if run.config.key in full:
                checkpoint.save(_in_full(run), run_folder.path(run.config))
            else:
                light = checkpoint.to_bytes(_without_weights(run))
                archive.writestr(zipfile.ZipInfo(run_folder.path(run.config).name), light, zipfile.ZIP_DEFLATED, 9)
    write_atomically(folder / store.SHIPPED_SCORES, content.getvalue())
    for path in run_folder.files():
        if path.stem not in full:
            path.unlink()


def main() -> None:
    configs = {one.key: one for one in [*comparisons(), *(config for sweep in sweeps() for config in sweep.configs)]}
    print(f"Training {len(configs)} runs, which takes a few minutes.", file=sys.stderr)
    result = compare_configs(list(configs.values()), "cpu", cache=False)
    result.raise_failures()
    write(result.runs, CHECKPOINTS)
    size = sum(path.stat().st_size for path in CHECKPOINTS.iterdir())
    print(f"Wrote {size / 1e6:.1f} MB to {CHECKPOINTS}.", file=sys.stderr)


if __name__ == "__main__":
    main()
