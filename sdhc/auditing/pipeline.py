"""The audit's steps, in order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sdhc.auditing.mode_profiles import describe_modes, map_class, picture_modes
from sdhc.auditing.result import Audit
from sdhc.auditing.shift_tests import COMPARED, compare_under_shift
from sdhc.auditing.verdict import weigh_evidence
from sdhc.data.photos.album import Album, is_album, open_album
from sdhc.data.tables.examples import TEST, TRAIN, VALIDATION, Examples
from sdhc.data.tables.prepare import Prepared, prepare
from sdhc.data.tables.roles import Roles
from sdhc.data.tables.scaling import Scaling
from sdhc.errors import InputError
from sdhc.estimator import SDHCClassifier
from sdhc.execution.tables import check_methods, find_modes, scaled_features
from sdhc.methods import METHODS
from sdhc.progress import OnProgress, Progress, as_step, ignore_progress
from sdhc.randomness import numpy_stream
from sdhc.readers.labels import Spellings
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import open_table
from sdhc.training import devices

DEFAULT_METHOD = "sd-hc-plus"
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
    on_progress: OnProgress | None = None,
) -> Audit:
    """Look for a hidden correlation in a table or a folder of images, compare methods, and train a model to export.

    `Roles` explains the arguments from `target` to `bins`, and `ReadOptions` those from `sheet` to `spellings`.
    """
    roles = Roles(target, nuisance, ignore, keep, recording, window, bins)
    options = ReadOptions(sheet, decimal, encoding, spellings)
    if is_album(data):
        return audit_album(open_album(Path(data), options), roles, method, seed, device, on_progress)
    return audit_prepared(prepare(open_table(data, options), roles), method, seed, device, on_progress)


def audit_album(
    album: Album,
    roles: Roles,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Audit:
    prepared = album.prepare(roles, on_progress)
    files = [album.files[row] for row in np.flatnonzero(prepared.example_of_rows >= 0)]
    return picture_modes(audit_prepared(prepared, method, seed, device, on_progress), files)


def audit_prepared(
    prepared: Prepared,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Audit:
    return replace(audit_examples(prepared.examples, method, seed, device, on_progress), prepared=prepared)


def audit_examples(
    examples: Examples,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> Audit:
    """Audit features from anywhere. `method` is the one to export."""
    check_methods([method])
    devices.resolve(device)
    if not 0 <= seed < 2**32:
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    report = on_progress or ignore_progress
    rng = numpy_stream(seed, "audit")

    report(Progress(0.05, "Finding modes"))
    in_training = examples.in_part(TRAIN)
    training = examples if in_training.all() else examples.take(in_training)
    scaling = Scaling.fit(training.x)
    features = scaled_features(training, scaling)
    discovered = find_modes(features, rng)
    training_modes = discovered.within_class()
    modes = np.empty(len(examples.x), int)
    modes[in_training] = training_modes
    if not in_training.all():
        others = scaled_features(examples.take(~in_training), scaling)
        modes[~in_training] = discovered.within_class(discovered.assign(others))

    report(Progress(0.2, "Measuring the correlations"))
    evidence = weigh_evidence(training, features.x, training_modes, rng)
    mode_table = describe_modes(training, features.x, training_modes)
    class_sizes = np.bincount(training.target.codes)
    most_correlated_classes = np.lexsort((-class_sizes, -evidence.by_class))[:MAPPED_CLASSES]
    maps = [map_class(training, features.x, training_modes, value, rng) for value in most_correlated_classes]

    report(Progress(0.3, "Comparing methods"))
    methods = list(dict.fromkeys([*COMPARED, method]))
    comparing = as_step(on_progress, 0.4, 0.85, "Comparing methods")
    comparison = compare_under_shift(examples, modes, methods, seed, device, comparing)

    classifier = SDHCClassifier(method, device=device, random_state=seed)
    _fit_for_export(classifier, examples, modes, as_step(on_progress, 0.85, 1, "Training the model to export"))
    return Audit(
        examples, evidence, modes, mode_table, pd.concat(maps, ignore_index=True), comparison, classifier, seed
    )


def _fit_for_export(classifier: SDHCClassifier, examples: Examples, modes: np.ndarray, on_progress: OnProgress) -> None:
    """Fit on all the examples but those that the user has set aside for testing."""
    usable = ~examples.in_part(TEST)
    classifier.fit(
        examples.x[usable],
        np.array(examples.target.names)[examples.target.codes[usable]],
        nuisance=examples.nuisance.codes[usable],
        groups=examples.recordings[usable],
        modes=None if METHODS[classifier.method].closed_form else modes[usable],
        on_progress=on_progress,
        validation=examples.in_part(VALIDATION)[usable],
    )
    if examples.target.values:
        # Fitted to the names, as scikit-learn takes no fractions for classes.
        value_of = dict(zip(examples.target.names, examples.target.values, strict=True))
        classifier.classes_ = np.array([value_of[name] for name in classifier.classes_])
