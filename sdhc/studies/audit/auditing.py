"""The audit's steps, in order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sdhc.data.photos.album import Album, is_album, open_album
from sdhc.data.tables.examples import Examples
from sdhc.data.tables.prepare import Prepared, Roles, prepare
from sdhc.data.tables.reader import open_table
from sdhc.data.tables.scaling import Scaling
from sdhc.data.tables.table import Table
from sdhc.discovery.confirmed import find_modes
from sdhc.errors import InputError
from sdhc.estimator import DEFAULT_METHOD, SDHCClassifier
from sdhc.progress import Report
from sdhc.randomness import numpy_stream
from sdhc.runs.tabular import check_methods
from sdhc.studies.audit.portraits import describe_modes, map_class, picture_modes
from sdhc.studies.audit.result import Audit
from sdhc.studies.audit.shift import COMPARED, compare_under_shift
from sdhc.studies.audit.verdict import weigh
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
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    device: str = "auto",
    report: Report | None = None,
) -> Audit:
    """Look for a hidden correlation in a table or a folder of images, compare methods, and train a model to export.

    `Roles` explains the arguments from `target` to `bins`, and `read_table` explains `sheet` and `decimal`.
    """
    roles = Roles(target, nuisance, ignore, keep, recording, window, bins)
    if is_album(data):
        return audit_album(open_album(Path(data), sheet, decimal), roles, method, seed, device, report)
    return audit_prepared(prepare(open_table(data, sheet, decimal), roles), method, seed, device, report)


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
    target, nuisance, rng = examples.target.codes, examples.nuisance.codes, numpy_stream(seed, "audit")

    say(0.05, "Finding modes")
    x = Scaling.fit(examples.x)(examples.x)
    modes = find_modes(x, target, nuisance, examples.groups, rng)
    say(0.2, "Measuring the correlations")
    evidence = weigh(examples, x, modes, rng)
    mode_table = describe_modes(examples, x, modes)
    mapped = np.lexsort((-np.bincount(target), -evidence.by_class))[:MAPPED_CLASSES]
    maps = pd.concat([map_class(examples, x, modes, value, rng) for value in mapped], ignore_index=True)

    say(0.3, "Comparing methods")
    methods = list(dict.fromkeys([*COMPARED, method]))
    comparison = compare_under_shift(
        examples, modes, methods, seed, device, lambda at: say(0.4 + 0.45 * at.share, "Comparing methods")
    )
    classifier = SDHCClassifier(method, device=device, random_state=seed).fit(
        examples.x,
        np.array(examples.target.names)[target],
        nuisance,
        examples.groups,
        modes,
        lambda at: say(0.85 + 0.15 * at.share, "Training the model to export"),
    )
    return Audit(examples, evidence, modes, mode_table, maps, comparison, classifier, seed)
