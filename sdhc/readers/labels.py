"""A column as categories. A program's values are kept exactly; in a file, rare typos of letter case are merged."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdhc.readers.cells import loose_key, spell

Spellings = Literal["distinct", "merge"]
"""What to make of labels that look alike, such as AA and Aa, or 1 and 1.0."""
MAX_TYPO_SHARE = 0.05
MAX_TYPOS_OF_A_RARE_LABEL = 2
_MAX_EXACT_INTEGER = 2**53
"""Beyond this, two different codes may be the same float."""


@dataclass(frozen=True)
class Labels:
    codes: np.ndarray
    """Each row's place in `names`; -1 where it has no label."""
    names: tuple[str, ...]
    values: tuple[Any, ...] = ()
    """The same labels in their own type, such as int or bool, where they have one."""
    merged: tuple[tuple[str, str], ...] = ()
    """Each spelling that was taken for another, and that other."""
    lookalikes: tuple[tuple[str, str], ...] = ()
    """Pairs that were kept apart although they may be one label."""

    def select(self, rows: np.ndarray) -> "Labels":
        """These rows, none of them missing, and only the labels that they use."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        names = tuple(self.names[code] for code in used)
        values = tuple(self.values[code] for code in used) if self.values else ()
        return replace(self, codes=codes, names=names, values=values)


def recode(codes: np.ndarray, new_codes: ArrayLike) -> np.ndarray:
    """`new_codes[codes]`, except that -1, for no label, stays -1."""
    return np.append(new_codes, -1).astype(int)[codes]


def exact_labels(column: pd.Series) -> Labels:
    """One label for each distinct value, for data that a program holds."""
    if column.dtype == object:
        column = column.map(lambda cell: cell if pd.api.types.is_scalar(cell) else spell(cell))
    numeric = pd.api.types.is_numeric_dtype(column)
    codes, distinct = pd.factorize(column, sort=numeric)
    values = [value.item() if isinstance(value, np.number | np.bool) else value for value in distinct.tolist()]
    names = [spell(value) for value in values]
    if len(set(names)) < len(names):  # Such as the number 1 and the text "1".
        names = [repr(value) for value in values]
    order = list(range(len(names)))
    if not numeric:
        order.sort(key=lambda code: (loose_key(names[code]), names[code]))
    has_own_type = {type(value) for value in values} in ({int}, {float}, {bool})
    return Labels(
        codes=recode(codes, np.argsort(order)),
        names=tuple(names[code] for code in order),
        values=tuple(values[code] for code in order) if has_own_type else (),
    )


def written_labels(
    text: pd.Series, missing: frozenset[str], spellings: Spellings | None = None, numbers: np.ndarray | None = None
) -> Labels:
    """The labels in a file's cells. Padding never counts.

    Args:
        text: The cells.
        missing: Ways to write that there is no label.
        spellings: The user's choice for labels that look alike. Without it, only rare typos of case are merged.
        numbers: Each cell's value, in a column of numbers. It orders the labels, and makes 1 and 1.0 look alike.
    """
    codes, cells = pd.factorize(text)
    written = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells.tolist()]
    value_of_cell = np.full(len(cells), np.nan)
    if numbers is not None:
        value_of_cell[codes] = numbers

    # The keys sort numbers first, by value, and then text.
    similar_spellings: dict[tuple[float, str], Counter[str]] = defaultdict(Counter)
    for spelling, value, count in zip(written, value_of_cell.tolist(), np.bincount(codes).tolist(), strict=True):
        key = loose_key(spelling)
        if key in missing:
            continue
        sort_key = (value, "") if abs(value) < _MAX_EXACT_INTEGER else (np.inf, key)
        similar_spellings[sort_key][spelling] += count

    name_of: dict[str, str] = {}
    lookalikes = []
    for _, counts in sorted(similar_spellings.items()):
        commonest, *others = (spelling for spelling, _ in counts.most_common())
        name_of[commonest] = commonest
        for other in others:
            merge = spellings == "merge" if spellings else _is_typo(other, commonest, counts)
            name_of[other] = commonest if merge else other
            if not merge and spellings is None:
                lookalikes.append((commonest, other))

    names = tuple(dict.fromkeys(name_of.values()))
    code_of = {name: code for code, name in enumerate(names)}
    new_codes = [code_of[name_of[spelling]] if spelling in name_of else -1 for spelling in written]
    return Labels(
        codes=np.array(new_codes, int)[codes],
        names=names,
        values=_typed_values(names),
        merged=tuple((spelling, name) for spelling, name in name_of.items() if spelling != name),
        lookalikes=tuple(lookalikes),
    )


def _is_typo(spelling: str, commonest: str, counts: Counter[str]) -> bool:
    """Whether it is a rare difference of case. 250.10 is never a typo for 250.1: both are diagnosis codes."""
    rare = max(MAX_TYPO_SHARE * counts.total(), MAX_TYPOS_OF_A_RARE_LABEL)
    max_count = min(rare, counts[commonest] / 2)
    return loose_key(spelling) == loose_key(commonest) and counts[spelling] <= max_count


def _typed_values(names: Sequence[str]) -> tuple[Any, ...]:
    """The labels as truth values or numbers, unless that would lose something, as it would of 007."""
    if sorted(name.lower() for name in names) == ["false", "true"]:
        return tuple(name.lower() == "true" for name in names)
    for parse in (int, float):
        try:
            values = tuple(parse(name) for name in names)
        except ValueError:
            continue
        same_spelling = all(name in (str(value), spell(value)) for name, value in zip(names, values, strict=True))
        if same_spelling and len(set(values)) == len(names):
            return values
    return ()


def match_labels(names: Sequence[str], known: Sequence[str]) -> Mapping[str, str]:
    """The known label that each name stands for: itself, or else the only one that looks like it."""
    lookalikes = defaultdict(list)
    for label in known:
        lookalikes[loose_key(label)].append(label)
    candidates = {name: [name] if name in known else lookalikes[loose_key(name)] for name in names}
    return {name: labels[0] for name, labels in candidates.items() if len(labels) == 1}
