"""Train methods on a table that is in memory, as the estimator and the audit do.

It is the data set "table", with one difference. The modes are found before the validation rows are drawn, so that
even a small table has rows of its rare cells to stop on.
"""

from collections.abc import Sequence

import numpy as np

from sdhc.config import DataConfig
from sdhc.data.arrays import from_rows
from sdhc.data.dataset import TARGET
from sdhc.data.tables.dataset import TABLE, table_rows
from sdhc.data.tables.examples import Examples
from sdhc.data.tables.scaling import Scaling
from sdhc.data.tables.splitting import MAX_VALIDATION_ROWS, hold_out_validation
from sdhc.discovery import DISCOVERIES
from sdhc.discovery.modes import Features, Modes
from sdhc.errors import InputError
from sdhc.execution.executor import Resources, execute
from sdhc.execution.tasks import Task
from sdhc.methods import METHODS
from sdhc.progress import OnProgress
from sdhc.randomness import numpy_stream
from sdhc.runs.mode_labels import no_modes
from sdhc.runs.request import Request
from sdhc.runs.run import Comparison, Run


def check_methods(names: Sequence[str]) -> None:
    for name in names:
        method = METHODS[name]
        if method.blind or method.discovery or method.modes in ("true", "own"):
            raise InputError(f"{method.label} cannot be trained on a table. Choose another method, such as sd-hc-plus.")


def scaled_features(examples: Examples, scaling: Scaling) -> Features:
    classes = len(examples.target.names)
    return Features(scaling(examples.x), examples.target.codes, examples.nuisance.codes, classes, examples.recordings)


def find_modes(features: Features, rng: np.random.Generator) -> Modes:
    """By the default discovery for tables, which chooses each class's count."""
    return DISCOVERIES[TABLE.discovery].fit(features, None, rng)


def train_on_table(
    features: Features,
    modes: np.ndarray,
    methods: Sequence[str],
    seed: int,
    *,
    validating: np.ndarray,
    steps: int | None = None,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> list[Run]:
    """One run for each method, each stopped early on the same validation rows.

    Args:
        features: Scaled, and with their recordings.
        modes: Each row's mode within its class.
        methods: Names in the method table.
        seed: For the split, the weights and the batches.
        validating: True for the rows to validate on. If none is, some are drawn.
        steps: In place of the recipe's.
        device: Where to train.
        on_progress: Called as steps pass.
    """
    check_methods(methods)
    assert features.recordings is not None
    nuisance_values = int(features.nuisance.max()) + 1
    stops_early = not all(METHODS[method].closed_form for method in methods)
    if stops_early and not validating.any():
        cells = modes * nuisance_values + features.nuisance
        validating = hold_out_validation(features.target, cells, features.recordings, numpy_stream(seed, "validation"))
    train = np.flatnonzero(~validating)
    # A tiny table has no rows to spare, and a closed-form method needs none.
    validation = np.flatnonzero(validating) if validating.any() else train[:MAX_VALIDATION_ROWS]

    rows = table_rows(features.x, features.target, features.nuisance, features.recordings)
    names = [("target", _numerals(features.classes)), ("nuisance", _numerals(nuisance_values))]
    data = from_rows(rows, names, train, validation, test=validation)
    modes_per_class = int(modes.max()) + 1
    numbered = features.target * modes_per_class + modes
    labels = no_modes(data).with_modes(
        TARGET, numbered[train], numbered[validation], (modes_per_class,) * features.classes
    )

    request = Request(data="table", options={} if steps is None else {"steps": steps})
    configs = [request.config(DataConfig(name="table"), method, seed) for method in methods]
    tasks = [Task(config, data=data, modes=labels) for config in configs]
    outcomes = execute(tasks, Resources(device=device, cache=False), on_progress)
    comparison = Comparison.of([outcomes[config.key] for config in configs])
    comparison.raise_failures()
    return comparison.runs


def _numerals(count: int) -> list[str]:
    return [str(number) for number in range(count)]
