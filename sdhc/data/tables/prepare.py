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


@dataclass(frozen=True)
class Prepared:
    """A table's examples, and how they were made."""

    table: Table
    examples: Examples
    recipe: Featurizer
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
class _Names:
    """The roles' columns, by the table's own names."""

    target: str
    nuisance: str
    recording: str | None
    split: str | None
    ignored: list[str]
    kept: list[str]

    @classmethod
    def find(cls, table: Table, roles: Roles) -> "_Names":
        target = table.find(roles.target)
        nuisance = table.find(roles.nuisance)
        recording = None if roles.recording is None else table.find(roles.recording)
        ignored = table.find_all(roles.ignore)
        kept = table.find_all(roles.keep)
        if target in (nuisance, recording):
            raise InputError(f"'{target}' is the target, so it cannot be the nuisance or the recording too.")
        if both := [name for name in ignored if name in kept]:
            raise InputError(f"{listed(both)} cannot be both ignored and kept. Choose one.")
        if with_role := [name for name in kept if name in (nuisance, recording)]:
            raise InputError(f"{listed(with_role)} cannot be kept as a feature: it is the nuisance or the recording.")
        split = table.get(SPLIT_COLUMN)
        has_other_role = split in (target, nuisance, recording, *ignored, *kept)
        return cls(target, nuisance, recording, None if has_other_role else split, ignored, kept)


def prepare(table: Table, roles: Roles) -> Prepared:
    names = _Names.find(table, roles)
    notes = list(table.notes)
    target = target_labels(table, names.target, names.target in names.kept, notes)
    nuisance = nuisance_labels(table, names.nuisance, roles.bins, notes)
    check_values("nuisance", names.nuisance, nuisance.names)
    for name, labels in ((names.target, target), (names.nuisance, nuisance)):
        if (labels.codes < 0).any():
            notes.append(f"Left out {table.rows_named(labels.codes < 0)} with no value of '{name}'.")
    rows = np.flatnonzero((target.codes >= 0) & (nuisance.codes >= 0))
    check_values("target", names.target, target.select(rows).names)

    split = given_split(table, names.split) if names.split else None
    if split is not None and len(unplaced := rows[split[rows] < 0]):
        raise InputError(
            f"Column '{names.split}' does not say train, validation or test (or 0, 1 or 2) in "
            f"{table.rows_named(unplaced)}. Fill those in, or ignore the column (--ignore) to have a split drawn."
        )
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
        spans, stretches = _windows(roles.window, recording, target, nuisance, split, notes)
    recipe = Featurizer(
        columns=tuple(Column.fit(table, name, training_rows) for name in candidates if name not in set_aside),
        window=roles.window,
        recording=names.recording if roles.window else None,
        dialect=table.dialect,
    )
    x, gaps = recipe.features(table, spans)
    notes += gaps if len(gaps) <= 6 else [*gaps[:5], f"{len(gaps) - 5} more columns have missing cells or rare labels."]

    first_rows = spans[:, 0]
    if recording is None:
        shared = screening.find_groups(table, list(set_aside), first_rows)
    else:
        shared = recording[first_rows], f"'{names.recording}'"
    nuisance = nuisance.select(first_rows)
    examples = Examples(
        x=x,
        feature_names=recipe.feature_names,
        target=target.select(first_rows),
        nuisance=nuisance,
        recordings=_recordings(x, stretches, shared, len(nuisance.names), notes),
        target_name=names.target,
        nuisance_name=names.nuisance,
        split=None if split is None else split[first_rows],
    )
    if split is not None:
        notes.append(_checked_split(examples, str(names.split)))
    return Prepared(table, examples, recipe, example_of_rows(spans, len(table)), set_aside, notes)


def _checked_split(examples: Examples, column: str) -> str:
    """The note on a user's split, whose training part must hold every class and nuisance value."""
    for labels in (examples.target, examples.nuisance):
        if absent := set(range(len(labels.names))) - set(labels.codes[examples.in_part(TRAIN)]):
            raise InputError(
                f"No training example in column '{column}' has {listed(labels.names[code] for code in absent)}. "
                "Change the split, or ignore the column (--ignore) to have one drawn."
            )
    train, validation, test = (examples.in_part(part).sum() for part in (TRAIN, VALIDATION, TEST))
    return (
        f"Column '{column}' gives the split: {train:,} examples for training, {validation:,} for validation and "
        f"{test:,} for the test. The verdict is on the training examples, and no model learns from the others."
    )


def _set_aside(
    table: Table, candidates: list[str], names: _Names, rows: np.ndarray, target: Labels, nuisance: Labels
) -> dict[str, str]:
    """The columns that are no features, each with the reason, as judged on these rows."""
    target = target.select(rows)
    nuisance = nuisance.select(rows)
    reasons = {}
    for name in candidates:
        if name in names.ignored:
            reasons[name] = "ignored on request"
        elif name not in names.kept or (table.kinds[name] != "number" and (table.labels(name).codes[rows] < 0).all()):
            reasons[name] = screening.reason_to_set_aside(table, name, rows, target, nuisance) or ""
    set_aside = {name: reason for name, reason in reasons.items() if reason}
    if len(set_aside) == len(candidates):
        why = "".join(f"Set aside '{name}' ({reason}). " for name, reason in list(set_aside.items())[:8])
        raise InputError(f"No column is left to predict from. {why}Add columns of features, or name some with --keep.")
    return set_aside


def _windows(
    length: int,
    recording: np.ndarray | None,
    target: Labels,
    nuisance: Labels,
    split: np.ndarray | None,
    notes: list[str],
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's rows, and the unbroken stretch that it was cut from."""
    if length < windows.MIN_WINDOW:
        raise InputError(f"A window needs at least {windows.MIN_WINDOW} rows, not {length}.")
    recording, split = (np.zeros_like(target.codes) if codes is None else codes for codes in (recording, split))
    stretches = windows.stretches(recording, target.codes, nuisance.codes, split)
    stretches = [rows for rows in stretches if target.codes[rows[0]] >= 0 and nuisance.codes[rows[0]] >= 0]
    if (longest := max(map(len, stretches))) < length:
        raise InputError(
            f"No {length} consecutive rows share a recording, a target and a nuisance; the longest run has {longest}. "
            "Choose a shorter window, and keep the rows in time order."
        )
    spans, sources = windows.cut(stretches, length)
    notes.append(
        f"Cut {len(spans):,} windows of {length} rows, without overlap. {sum(map(len, stretches)) - spans.size:,} rows "
        "that did not fill a window were left out."
    )
    return spans, sources


def _recordings(
    x: np.ndarray, runs: np.ndarray | None, named: tuple[np.ndarray, str] | None, nuisances: int, notes: list[str]
) -> np.ndarray:
    """What a split must keep whole: recordings if there are enough, else runs of windows, else copies of a row."""
    if named:
        groups = np.unique(named[0], return_inverse=True)[1]
        if groups.max() + 1 >= max(screening.MIN_GROUPS, 2 * nuisances):
            notes.append(f"Rows that share {named[1]} stay together in every split: {groups.max() + 1:,} groups.")
            return groups
        notes.append(
            f"There are too few values of {named[1]} ({groups.max() + 1}) to hold some out, so the results speak of "
            "these recordings only, not of new ones."
        )
    if runs is not None and len(np.unique(runs)) >= screening.MIN_GROUPS:
        notes.append("The windows of one unbroken run stay together in every split.")
        return np.unique(runs, return_inverse=True)[1]
    copies = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x), index=False))[0]
    # Where every feature takes few values, rows agree by chance and are no copies.
    if copies.max() + 1 < len(x) and (x[~np.isnan(x)] % 1).any() and copies.max() >= 50 and x.shape[1] > 1:
        notes.append(f"{len(x) - copies.max() - 1:,} rows repeat another's features, and stay with it in every split.")
        return copies
    return np.arange(len(x))
