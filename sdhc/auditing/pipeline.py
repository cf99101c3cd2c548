"""The audit's steps, in order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sdhc.auditing.mode_profiles import describe_modes, map_class, picture_modes
from sdhc.auditing.result import Audit
from sdhc.auditing.shift_tests import COMPARED, compare_under_shift
from sdhc.auditing.verdict import weigh
from sdhc.data.photos.album import Album, is_album, open_album
from sdhc.data.tables.examples import TEST, TRAIN, VALIDATION, Examples
from sdhc.data.tables.prepare import Prepared, prepare
from sdhc.data.tables.roles import Roles
from sdhc.data.tables.scaling import Scaling
from sdhc.discovery.modes import Modes
from sdhc.discovery.table_modes import find_modes
from sdhc.errors import InputError
from sdhc.estimator import DEFAULT_METHOD, SDHCClassifier
from sdhc.progress import Report
from sdhc.randomness import numpy_stream
from sdhc.readers.labels import Spellings
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import open_table
from sdhc.runs.tabular import check_methods
from sdhc.training import devices

MAPPED_CLASSES = 4


def audit(
    data: pd.DataFrame | Table | str | Path,
    target: str,
    nuisance: str,
    *,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    recording: str | None = None,
    window: int | None = None,
    bins: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    spellings: Spellings | None = None,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    report: Report | None = None,
) -> Audit:
    """Look for a hidden correlation in a table or a folder of images, compare methods, and train a model to export.

    `Roles` explains the arguments from `target` to `bins`, and `ReadOptions` those from `sheet` to `spellings`.
    """
    roles = Roles(target, nuisance, ignore, keep, recording, window, bins)
    options = ReadOptions(sheet, decimal, encoding, spellings)
    if is_album(data):
        return audit_album(open_album(Path(data), options), roles, method, seed, device, report)
    return audit_prepared(prepare(open_table(data, options), roles), method, seed, device, report)


def audit_album(
    album: Album,
    roles: Roles,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    report: Report | None = None,
) -> Audit:
    prepared = album.prepare(roles, report)
    files = [album.files[row] for row in np.flatnonzero(prepared.example_of_rows >= 0)]
    return picture_modes(audit_prepared(prepared, method, seed, device, report), files)


def audit_prepared(
    prepared: Prepared, method: str = DEFAULT_METHOD, seed: int = 0, device: str = "auto", report: Report | None = None
) -> Audit:
    return replace(audit_examples(prepared.examples, method, seed, device, report), prepared=prepared)


def audit_examples(
    examples: Examples, method: str = DEFAULT_METHOD, seed: int = 0, device: str = "auto", report: Report | None = None
) -> Audit:
    """Audit features from anywhere. `method` is the one to export."""
    check_methods([method])
    devices.resolve(device)
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    say = report or (lambda share, activity: None)
    rng = numpy_stream(seed, "audit")

    say(0.05, "Finding modes")
    in_training = examples.in_part(TRAIN)
    training = examples if in_training.all() else examples.take(in_training)
    scaling = Scaling.fit(training.x)
    x = scaling(training.x)
    found = find_modes(x, training.target.codes, training.nuisance.codes, training.groups, rng)
    modes = np.empty(len(examples.x), int)
    modes[in_training] = found
    if not in_training.all():
        modes[~in_training] = _nearest_modes(training, found, examples, scaling)[~in_training]

    say(0.2, "Measuring the correlations")
    evidence = weigh(training, x, found, rng)
    mode_table = describe_modes(training, x, found)
    mapped = np.lexsort((-np.bincount(training.target.codes), -evidence.by_class))[:MAPPED_CLASSES]
    maps = pd.concat([map_class(training, x, found, value, rng) for value in mapped], ignore_index=True)

    say(0.3, "Comparing methods")
    methods = list(dict.fromkeys([*COMPARED, method]))
    comparison = compare_under_shift(
        examples, modes, methods, seed, device, lambda at: say(0.4 + 0.45 * at.share, "Comparing methods")
    )
    untested = ~examples.in_part(TEST)
    classifier = SDHCClassifier(method, device=device, random_state=seed).fit(
        examples.x[untested],
        np.array(examples.target.names)[examples.target.codes[untested]],
        examples.nuisance.codes[untested],
        examples.groups[untested],
        modes[untested],
        lambda at: say(0.85 + 0.15 * at.share, "Training the model to export"),
        validation=examples.in_part(VALIDATION)[untested],
    )
    if examples.target.values:
        # Fitted to the names, as scikit-learn takes no fractions for classes.
        value_of = dict(zip(examples.target.names, examples.target.values, strict=True))
        classifier.classes_ = np.array([value_of[name] for name in classifier.classes_])
    return Audit(examples, evidence, modes, mode_table, maps, comparison, classifier, seed)


def _nearest_modes(training: Examples, found: np.ndarray, examples: Examples, scaling: Scaling) -> np.ndarray:
    """Each example's mode within its class, from the centres of the training examples' modes."""
    classes = len(training.target.names)
    fitted = Modes.describe(
        np.nan_to_num(scaling(training.x)), training.target.codes, training.nuisance.codes, found, classes
    )
    modes = fitted.assign(np.nan_to_num(scaling(examples.x)), examples.target.codes, examples.nuisance.codes)
    return modes - np.cumsum([0, *fitted.counts])[examples.target.codes]
