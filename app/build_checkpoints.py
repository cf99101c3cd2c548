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
from sdhc_ui.page_data import projections
from sdhc_ui.page_data.comparisons import LESSON_SEEDS, at_equal_weight, with_limit
from sdhc_ui.page_data.sweeps import MODES_AXES, MODES_METHOD, ROBUSTNESS_AXES, SWEEP_SEEDS, PageSweep

DATA = ("toy", "cmnist")


def comparisons() -> list[RunConfig]:
    """Compare's and the Lesson's. Those of seed 0 keep their weights."""
    requests = [Request(data=data, seeds=LESSON_SEEDS) for data in DATA]
    requests.append(at_equal_weight(Request(methods=["a-cmi"], seeds=LESSON_SEEDS)))
    return [config for request in requests for config in with_limit(request)]


def sweeps() -> list[PageSweep]:
    """Those of Robustness and Modes."""
    request = Request(seeds=range(SWEEP_SEEDS))
    one_method = request.replace(methods=[MODES_METHOD])
    return [
        *(PageSweep.along(request, name) for name in ROBUSTNESS_AXES),
        *(PageSweep.along(one_method, name) for name in MODES_AXES),
    ]


def _in_full(run: Run) -> Run:
    """With its t-SNE, and without what no page reads."""
    arrays: dict[str, torch.Tensor] = {name: run.arrays[name] for name in ("modes", "snapshots") if name in run.arrays}
    arrays["map"] = torch.tensor(projections.representation_map(ignore_progress, run)).contiguous()
    return replace(run, arrays=arrays)


def _without_weights(run: Run) -> Run:
    details = {name: value for name, value in run.details.items() if name != "losses"}
    arrays = {"modes": run.arrays["modes"]} if run.config.modes else {}
    extras = {"count_curves": projections.elbow_and_bic(ignore_progress, run)} if run.config.modes == "auto" else {}
    return Run(run.config, run.scores, details, arrays=arrays, extras=extras)


def write(runs: Sequence[Run], folder: Path) -> None:
    """Put these runs in a folder, and then remove the runs that it held before."""
    keys_with_weights = {config.key for config in comparisons() if config.seed == 0}
    run_folder = RunFolder(folder)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for run in runs:
            if run.config.key in keys_with_weights:
                checkpoint.save(_in_full(run), run_folder.path(run.config))
            else:
                member = zipfile.ZipInfo(run_folder.path(run.config).name)
                archive.writestr(member, checkpoint.to_bytes(_without_weights(run)), zipfile.ZIP_DEFLATED, 9)
    write_atomically(folder / store.SHIPPED_SCORES, content.getvalue())
    for path in run_folder.files():
        if path.stem not in keys_with_weights:
            path.unlink()


def main() -> None:
    sweep_configs = [config for sweep in sweeps() for config in sweep.configs]
    configs = {config.key: config for config in [*comparisons(), *sweep_configs]}
    print(f"Training {len(configs)} runs, which takes a few minutes.", file=sys.stderr)
    result = compare_configs(list(configs.values()), "cpu", cache=False)
    result.raise_failures()
    write(result.runs, CHECKPOINTS)
    size = sum(path.stat().st_size for path in CHECKPOINTS.iterdir())
    print(f"Wrote {size / 1e6:.1f} MB to {CHECKPOINTS}.", file=sys.stderr)


if __name__ == "__main__":
    main()
