"""Compare methods on held-out examples, reweighted as if the correlation had changed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from sdhc.data.correlation import shifted
from sdhc.data.dataset import TESTS
from sdhc.data.tables.examples import TEST, TRAIN, VALIDATION, Examples
from sdhc.data.tables.scaling import Scaling
from sdhc.discovery.projection import compact
from sdhc.discovery.table_modes import find_modes
from sdhc.evaluation.accuracy import contingency
from sdhc.randomness import numpy_stream
from sdhc.runs.fitting import OnProgress
from sdhc.runs.tabular import fit_rows, hold_out

COMPARED = ("base", "balanced", "a-cmi", "sd-hc", "sd-hc-plus")
TEST_SHARE = 0.3
MIN_TEST_EXAMPLES = 20
COLUMNS = ["method", *TESTS, *(f"{test}_margin" for test in TESTS), "gain", "gain_margin", "examples"]


def compare_under_shift(
    examples: Examples, modes: np.ndarray, methods: Sequence[str], seed: int, device: str, on_progress: OnProgress
) -> pd.DataFrame:
    """Each method's accuracy on tests 1-3, and its gain on test 3 over the first method, with 95% margins.

    `modes` only weights the held-out examples. Training finds its own modes and scaling, without them.
    The table is empty if too few examples can be held out.
    """
    target = examples.target.codes
    nuisance = examples.nuisance.codes
    groups = examples.groups
    validating = examples.in_part(VALIDATION)
    held = examples.in_part(TEST)
    if not held.any():
        cells = modes * (nuisance.max() + 1) + nuisance
        held = hold_out(target, cells, groups, TEST_SHARE, numpy_stream(seed, "test")) & ~validating
    if held.sum() < MIN_TEST_EXAMPLES or len(np.unique(groups[held])) < 2:
        return pd.DataFrame(columns=COLUMNS)
    x = Scaling.fit(examples.x[~held & ~validating])(examples.x)
    own = find_modes(x[~held], target[~held], nuisance[~held], groups[~held], numpy_stream(seed, "training modes"))
    labels = np.stack([target[~held], nuisance[~held], own], 1)
    runs = fit_rows(
        x[~held],
        labels,
        groups[~held],
        methods,
        seed,
        device=device,
        on_progress=on_progress,
        validating=validating[~held],
    )
    inputs = torch.from_numpy(np.nan_to_num(x[held]))
    right = [(run.model.predict(inputs).numpy() == target[held]).astype(float) for run in runs]
    tests = shift_weights(compact(target * (modes.max() + 1) + modes), nuisance, held, examples.in_part(TRAIN))
    rows = []
    for method, hits in zip(methods, right, strict=True):
        means, margins = zip(*(_mean(hits, weights, groups[held]) for weights in tests), strict=True)
        rows.append([method, *means, *margins, *_mean(hits - right[0], tests[2], groups[held]), int(held.sum())])
    return pd.DataFrame(rows, columns=COLUMNS)


def shift_weights(modes: np.ndarray, nuisance: np.ndarray, held: np.ndarray, training: np.ndarray) -> list[np.ndarray]:
    """Weights of the held-out examples under the training examples' correlation, under none and under its reverse."""
    counts = contingency(modes, nuisance, training)
    sizes = counts.sum(1, keepdims=True)
    # Counting two more in each cell keeps one stray example from standing for a cell that is all but empty.
    tested = contingency(modes, nuisance, held) + 2
    tests = [(shifted(counts / sizes, shift) * sizes / tested)[modes[held], nuisance[held]] for shift in (0, 0.5, 1)]
    if training[held].all():  # They were drawn from the training examples, so they have their correlation.
        tests[0] = np.ones(held.sum())
    return [weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights)) for weights in tests]


def _mean(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """A weighted mean and its 95% margin, taking only whole groups as independent."""
    mean = values @ weights
    pulls = np.bincount(compact(groups), weights * (values - mean))
    return float(mean), float(1.96 * np.sqrt(pulls @ pulls * len(pulls) / (len(pulls) - 1)))
