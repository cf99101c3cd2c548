"""From a table and the user's choice of columns to examples, with a note of everything left out or changed."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from sdhc.data.tables import screening, windows
from sdhc.data.tables.cells import Labels, read_dates
from sdhc.data.tables.examples import BINS, MAX_UNBINNED, Examples, bin_evenly, check_values
from sdhc.data.tables.limits import MAX_NUISANCE_VALUES
from sdhc.data.tables.recipe import Column, Recipe, example_of_rows
from sdhc.data.tables.table import Table, listed, split_names
from sdhc.errors import InputError


@dataclass(frozen=True)
class Roles:
    """What the user says about the columns.

    Args:
        target: The column to predict.
        nuisance: The column that predictions should not depend on.
        ignore: Columns to leave out.
        keep: Columns to use as features although they would be set aside.
        recording: The recording or subject; its rows stay on one side of every split.
        window: Make one example of every so many consecutive rows.
        bins: Bins for a nuisance of numbers or dates; 0 keeps its values apart.
    """

    target: str
    nuisance: str
    ignore: str | Sequence[str] = ()
    keep: str | Sequence[str] = ()
    recording: str | None = None
    window: int | None = None
    bins: int | None = None

    def command(self, file: str, **more: object) -> str:
        """The `sdhc audit` command for these roles, with any further flags."""
        words = ["sdhc", "audit", f"./{file}" if file.startswith("-") else file]
        for flag, value in (asdict(self) | more).items():
            words += [
                f"--{flag}={one}" for one in (value if isinstance(value, tuple | list) else [value]) if one is not None
            ]
        return shlex.join(words)


@dataclass(frozen=True)
class Prepared:
    """A table's examples, and how they were made."""

    table: Table
    examples: Examples
    recipe: Recipe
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


def prepare(table: Table, roles: Roles) -> Prepared:
    target_name, nuisance_name = table.find(roles.target), table.find(roles.nuisance)
    recording_name = None if roles.recording is None else table.find(roles.recording)
    if target_name in (nuisance_name, recording_name):
        raise InputError(f"'{target_name}' is the target, so it cannot be the nuisance or the recording too.")
    notes = list(table.notes)
    target, nuisance = _target(table, target_name), _nuisance(table, nuisance_name, roles.bins, notes)
    for role, name, labels in (("target", target_name, target), ("nuisance", nuisance_name, nuisance)):
        check_values(role, name, labels.names)
        if labels.respelled:
            merged = "; ".join(f"'{other}' as '{label}'" for other, label in labels.respelled[:5])
            notes.append(f"In '{name}', these spellings count as one label: {merged}.")
        if (labels.codes < 0).any():
            notes.append(f"Left out {table.rows_named(labels.codes < 0)} with no value of '{name}'.")
    rows = np.flatnonzero((target.codes >= 0) & (nuisance.codes >= 0))
    check_values("target", target_name, target.select(rows).names)

    others = [name for name in table.kinds if name not in (target_name, nuisance_name, recording_name)]
    set_aside = _set_aside(table, others, roles, rows, target.select(rows), nuisance.select(rows))
    group = (table.labels(recording_name).codes[rows], f"'{recording_name}'") if recording_name else None
    group = group or screening.find_groups(table, [name for name in others if name in set_aside], rows)
    recording = np.full(len(table), -1)
    recording[rows] = group[0] if group else 0

    if roles.window is None:
        spans, runs = rows[:, None], None
    else:
        spans, runs = _windows(table, roles.window, recording_name, target, nuisance, notes)
    columns = tuple(Column.fit(table, name, rows) for name in others if name not in set_aside)
    recipe = Recipe(columns=columns, window=roles.window, recording=recording_name if roles.window else None)
    x, gaps = recipe.features(table, spans)
    notes += gaps if len(gaps) <= 6 else [*gaps[:5], f"{len(gaps) - 5} more columns have missing cells or rare labels."]

    first = spans[:, 0]
    target, nuisance = target.select(first), nuisance.select(first)
    groups = _groups(x, runs, (recording[first], group[1]) if group else None, len(nuisance.names), notes)
    examples = Examples(x, recipe.feature_names, target, nuisance, groups, target_name, nuisance_name)
    return Prepared(table, examples, recipe, example_of_rows(spans, len(table)), set_aside, notes)


def _target(table: Table, name: str) -> Labels:
    labels = table.labels(name)
    if len(labels.names) > max(screening.FEW, len(table) / 3):
        raise InputError(
            f"The target '{name}' has {len(labels.names):,} different values in {len(table):,} rows, so it is no "
            "set of classes. Choose a column of categories, or cut this one into classes first."
        )
    return labels


def _nuisance(table: Table, name: str, bins: int | None, notes: list[str]) -> Labels:
    """The nuisance's own values, or bins with about as many rows in each."""
    if bins is not None and (bins == 1 or not 0 <= bins <= MAX_NUISANCE_VALUES):
        raise InputError(f"The number of bins must be 0, or from 2 to {MAX_NUISANCE_VALUES}, not {bins}.")
    labels, kind = table.labels(name), table.kinds[name]
    if kind not in ("number", "date"):
        if bins:
            raise InputError(f"Only numbers and dates can be binned, and '{name}' holds text. Leave the bins out.")
        return labels
    if bins == 0 or (not bins and (len(labels.names) <= MAX_UNBINNED or screening.named_as_identifier(name))):
        return labels
    values = pd.Series(table.numbers(name)) if kind == "number" else read_dates(table.cells[name], name)
    labels = bin_evenly(values, bins or BINS)
    notes.append(f"'{name}' was cut into the bins {listed(labels.names)}. With --bins 0 its values stay apart.")
    return labels


def _set_aside(
    table: Table, names: list[str], roles: Roles, rows: np.ndarray, target: Labels, nuisance: Labels
) -> dict[str, str]:
    ignored, kept = split_names(table, roles.ignore), split_names(table, roles.keep)
    reasons = {}
    for name in names:
        if name in ignored:
            reasons[name] = "ignored on request"
        elif name not in kept or (table.kinds[name] != "number" and (table.labels(name).codes[rows] < 0).all()):
            reasons[name] = screening.reason_to_set_aside(table, name, rows, target, nuisance) or ""
    set_aside = {name: reason for name, reason in reasons.items() if reason}
    if len(set_aside) == len(names):
        why = "".join(f"Set aside '{name}' ({reason}). " for name, reason in list(set_aside.items())[:8])
        raise InputError(f"No column is left to predict from. {why}Add columns of features, or name some with --keep.")
    return set_aside


def _windows(
    table: Table, length: int, recording: str | None, target: Labels, nuisance: Labels, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    if length < windows.MIN_WINDOW:
        raise InputError(f"A window needs at least {windows.MIN_WINDOW} rows, not {length}.")
    codes = table.labels(recording).codes if recording else np.zeros(len(table), int)
    runs = windows.stretches(codes, target.codes, nuisance.codes)
    runs = [rows for rows in runs if target.codes[rows[0]] >= 0 and nuisance.codes[rows[0]] >= 0]
    if (longest := max(map(len, runs))) < length:
        raise InputError(
            f"No {length} consecutive rows share a recording, a target and a nuisance; the longest run has {longest}. "
            "Choose a shorter window, and keep the rows in time order."
        )
    spans, sources = windows.cut(runs, length)
    notes.append(
        f"Cut {len(spans):,} windows of {length} rows, without overlap. {sum(map(len, runs)) - spans.size:,} rows "
        "that did not fill a window were left out."
    )
    return spans, sources


def _groups(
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
