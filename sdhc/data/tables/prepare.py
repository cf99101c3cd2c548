"""From a table and the user's choice of columns to examples, with a note of everything left out or changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdhc.data.tables import screening, windows
from sdhc.data.tables.examples import TEST, TRAIN, VALIDATION, Examples, check_values
from sdhc.data.tables.featurizer import Column, Featurizer, example_of_rows
from sdhc.data.tables.roles import SPLIT_COLUMN, Roles, category_labels, given_split, nuisance_labels, target_labels
from sdhc.errors import InputError
from sdhc.readers.cells import listed
from sdhc.readers.labels import Labels
from sdhc.readers.table import Table

MAX_NOTES_ON_GAPS = 6
MIN_DISTINCT_ROWS_FOR_COPIES = 51


@dataclass(frozen=True)
class Prepared:
    """A table's examples, and how they were made."""

    table: Table
    examples: Examples
    featurizer: Featurizer
    example_of_rows: np.ndarray  # -1 for a row that was left out
    set_aside: dict[str, str]  # column: why
    notes: list[str]

    @property
    def all_notes(self) -> list[str]:
        """Everything that was set aside, skipped, merged or estimated."""
        reasons: dict[str, list[str]] = {}
        for name, reason in self.set_aside.items():
            reasons.setdefault(reason, []).append(name)
        return [*(f"Set aside {listed(names, 30)} ({why})." for why, names in reasons.items()), *self.notes]


@dataclass(frozen=True)
class _RoleColumns:
    """The roles' columns, by the table's own names."""

    target: str
    nuisance: str
    recording: str | None
    split: str | None
    ignored: list[str]
    kept: list[str]

    @classmethod
    def find(cls, table: Table, roles: Roles) -> "_RoleColumns":
        target = table.find(roles.target)
        nuisance = table.find(roles.nuisance)
        recording = None if roles.recording is None else table.find(roles.recording)
        ignored = table.find_all(roles.ignore)
        kept = table.find_all(roles.keep)
        if target in (nuisance, recording):
            raise InputError(f"'{target}' is the target, so it cannot be the nuisance or the recording too.")
        both = [name for name in ignored if name in kept]
        if both:
            raise InputError(f"{listed(both)} cannot be both ignored and kept. Choose one.")
        with_role = [name for name in kept if name in (nuisance, recording)]
        if with_role:
            raise InputError(f"{listed(with_role)} cannot be kept as a feature: it is the nuisance or the recording.")
        split = table.get(SPLIT_COLUMN)
        has_other_role = split in (target, nuisance, recording, *ignored, *kept)
        return cls(target, nuisance, recording, None if has_other_role else split, ignored, kept)


def prepare(table: Table, roles: Roles) -> Prepared:
    """Read the labels, choose the feature columns on the training rows, and find what no split may divide."""
    names = _RoleColumns.find(table, roles)
    notes = list(table.notes)
    target = target_labels(table, names.target, confirmed=names.target in names.kept, notes=notes)
    nuisance = nuisance_labels(table, names.nuisance, roles.bins, notes)
    rows = _labelled_rows(table, names, target, nuisance, notes)

    split = _complete_split(table, names.split, rows)
    training_rows = rows if split is None else rows[split[rows] == TRAIN]
    candidates = [name for name in table.kinds if name not in (names.target, names.nuisance, names.recording)]
    if split is not None:
        candidates.remove(str(names.split))
    set_aside = _set_aside(table, candidates, names, training_rows, target, nuisance)

    recording = category_labels(table, names.recording, notes).codes if names.recording else None
    if roles.window is None:
        spans = rows[:, None]
        stretches = None
    else:
        row_windows = _cut_windows(roles.window, recording, target, nuisance, split, notes)
        spans = row_windows.rows
        stretches = row_windows.stretch
    featurizer = Featurizer(
        columns=tuple(Column.fit(table, name, training_rows) for name in candidates if name not in set_aside),
        window=roles.window,
        recording=names.recording if roles.window else None,
        dialect=table.dialect,
    )
    x, notes_on_gaps = featurizer.features(table, spans)
    notes += _shortened(notes_on_gaps)

    first_rows = spans[:, 0]
    if recording is None:
        identifier = screening.find_shared_identifier(table, list(set_aside), first_rows)
    else:
        identifier = screening.SharedIdentifier(recording[first_rows], f"'{names.recording}'")
    nuisance = nuisance.select(first_rows)
    examples = Examples(
        x=x,
        feature_names=featurizer.feature_names,
        target=target.select(first_rows),
        nuisance=nuisance,
        recordings=_recordings(x, stretches, identifier, len(nuisance.names), notes),
        target_name=names.target,
        nuisance_name=names.nuisance,
        split=None if split is None else split[first_rows],
    )
    if split is not None:
        _check_training_part(examples, str(names.split))
        notes.append(_note_on_split(examples, str(names.split)))
    return Prepared(table, examples, featurizer, example_of_rows(spans, len(table)), set_aside, notes)


def _labelled_rows(table: Table, names: _RoleColumns, target: Labels, nuisance: Labels, notes: list[str]) -> np.ndarray:
    """The rows that have both a target and a nuisance."""
    check_values("nuisance", names.nuisance, nuisance.names)
    for name, labels in ((names.target, target), (names.nuisance, nuisance)):
        if (labels.codes < 0).any():
            notes.append(f"Left out {table.rows_named(labels.codes < 0)} with no value of '{name}'.")
    rows = np.flatnonzero((target.codes >= 0) & (nuisance.codes >= 0))
    check_values("target", names.target, target.select(rows).names)
    return rows


def _complete_split(table: Table, column: str | None, rows: np.ndarray) -> np.ndarray | None:
    """The user's own split, if there is one. It must place each of these rows."""
    split = given_split(table, column) if column else None
    if split is None:
        return None
    unplaced = rows[split[rows] < 0]
    if len(unplaced):
        raise InputError(
            f"Column '{column}' does not say train, validation or test (or 0, 1 or 2) in "
            f"{table.rows_named(unplaced)}. Fill those in, or ignore the column (--ignore) to have a split drawn."
        )
    return split


def _shortened(notes_on_gaps: list[str]) -> list[str]:
    if len(notes_on_gaps) <= MAX_NOTES_ON_GAPS:
        return notes_on_gaps
    shown = notes_on_gaps[: MAX_NOTES_ON_GAPS - 1]
    return [*shown, f"{len(notes_on_gaps) - len(shown)} more columns have missing cells or rare labels."]


def _check_training_part(examples: Examples, column: str) -> None:
    """The training part of a user's split must hold every class and nuisance value."""
    for labels in (examples.target, examples.nuisance):
        absent = set(range(len(labels.names))) - set(labels.codes[examples.in_part(TRAIN)])
        if absent:
            raise InputError(
                f"No training example in column '{column}' has {listed(labels.names[code] for code in absent)}. "
                "Change the split, or ignore the column (--ignore) to have one drawn."
            )


def _note_on_split(examples: Examples, column: str) -> str:
    train, validation, test = (examples.in_part(part).sum() for part in (TRAIN, VALIDATION, TEST))
    return (
        f"Column '{column}' gives the split: {train:,} examples for training, {validation:,} for validation and "
        f"{test:,} for the test. The verdict is on the training examples, and no model learns from the others."
    )


def _set_aside(
    table: Table, candidates: list[str], names: _RoleColumns, rows: np.ndarray, target: Labels, nuisance: Labels
) -> dict[str, str]:
    """The columns that are no features, each with the reason, as judged on these rows."""
    target = target.select(rows)
    nuisance = nuisance.select(rows)
    set_aside = {}
    for name in candidates:
        if name in names.ignored:
            set_aside[name] = "ignored on request"
            continue
        if name in names.kept and _can_be_kept(table, name, rows):
            continue
        reason = screening.reason_to_set_aside(table, name, rows, target, nuisance)
        if reason:
            set_aside[name] = reason
    if len(set_aside) == len(candidates):
        why = "".join(f"Set aside '{name}' ({reason}). " for name, reason in list(set_aside.items())[:8])
        raise InputError(f"No column is left to predict from. {why}Add columns of features, or name some with --keep.")
    return set_aside


def _can_be_kept(table: Table, name: str, rows: np.ndarray) -> bool:
    """A column of text without a single label has no feature to give, even on request."""
    return table.kinds[name] == "number" or bool((table.labels(name).codes[rows] >= 0).any())


def _cut_windows(
    length: int,
    recording: np.ndarray | None,
    target: Labels,
    nuisance: Labels,
    split: np.ndarray | None,
    notes: list[str],
) -> windows.RowWindows:
    """Windows of labelled rows, within which neither the recording, the labels nor the split change."""
    if length < windows.MIN_WINDOW:
        raise InputError(f"A window needs at least {windows.MIN_WINDOW} rows, not {length}.")
    recording, split = (np.zeros_like(target.codes) if codes is None else codes for codes in (recording, split))
    stretches = windows.stretches(recording, target.codes, nuisance.codes, split)
    stretches = [rows for rows in stretches if target.codes[rows[0]] >= 0 and nuisance.codes[rows[0]] >= 0]
    longest = max(map(len, stretches))
    if longest < length:
        raise InputError(
            f"No {length} consecutive rows share a recording, a target and a nuisance; the longest run has {longest}. "
            "Choose a shorter window, and keep the rows in time order."
        )
    row_windows = windows.cut(stretches, length)
    left_out = sum(map(len, stretches)) - row_windows.rows.size
    notes.append(
        f"Cut {len(row_windows.rows):,} windows of {length} rows, without overlap. {left_out:,} rows "
        "that did not fill a window were left out."
    )
    return row_windows


def _recordings(
    x: np.ndarray,
    stretches: np.ndarray | None,
    identifier: screening.SharedIdentifier | None,
    nuisance_count: int,
    notes: list[str],
) -> np.ndarray:
    """Each example's recording: by an identifier with enough values, else by stretch, else by copies of a row."""
    if identifier is not None:
        values, recordings = np.unique(identifier.codes, return_inverse=True)
        if len(values) >= max(screening.MIN_RECORDINGS, 2 * nuisance_count):
            notes.append(
                f"Rows that share {identifier.description} stay together in every split: {len(values):,} groups."
            )
            return recordings
        notes.append(
            f"There are too few values of {identifier.description} ({len(values)}) to hold some out, so the results "
            "speak of these recordings only, not of new ones."
        )
    if stretches is not None:
        values, recordings = np.unique(stretches, return_inverse=True)
        if len(values) >= screening.MIN_RECORDINGS:
            notes.append("The windows of one unbroken run stay together in every split.")
            return recordings
    return _recordings_by_copies(x, notes)


def _recordings_by_copies(x: np.ndarray, notes: list[str]) -> np.ndarray:
    """Equal rows are one recording, unless their features take so few values that they may agree by chance."""
    row_hashes = pd.util.hash_pandas_object(pd.DataFrame(x), index=False)
    recordings, distinct = pd.factorize(row_hashes)
    copies = len(x) - len(distinct)
    if copies > 0 and len(distinct) >= MIN_DISTINCT_ROWS_FOR_COPIES and x.shape[1] > 1:
        has_fractions = (x[~np.isnan(x)] % 1).any()
        if has_fractions:
            notes.append(f"{copies:,} rows repeat another's features, and stay with it in every split.")
            return recordings
    return np.arange(len(x))
