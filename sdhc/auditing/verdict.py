"""From the evidence to one of four verdicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import entr

from sdhc.auditing.dependence import SIGNIFICANCE, Dependence, measure_dependence
from sdhc.data.tables.examples import Examples
from sdhc.discovery.projection import compact, members
from sdhc.discovery.table_modes import excess_information, independent_rows

Verdict = Literal["hidden-correlation", "attribute-correlation", "none", "undetermined"]

NOTABLE_NATS = 0.02
"""The paper's weakest hidden correlation."""
STRONG_NATS = 0.1
"""Ruling a hidden correlation out means ruling this much out. In one class alone, this much is notable."""
NOTABLE_SHARE_OF_ENTROPY = 0.03
"""A target with a rare class has little entropy, so a dependence that matters to it is small in nats."""
MIN_EXAMPLES = 100
MIN_RECORDINGS = 20
MIN_EXAMPLES_PER_NUISANCE_VALUE = 20
MIN_SEARCHABLE_SHARE = 0.75
"""Of the examples, that must lie in classes large enough to find modes in."""


@dataclass(frozen=True)
class Evidence:
    attribute: Dependence
    """I(target; nuisance)."""
    hidden: Dependence
    """cor_h = I(mode; nuisance | target)."""
    by_class: np.ndarray
    """The hidden correlation within each class."""
    verdict: Verdict
    doubt: str
    """Why a hidden correlation can be neither shown nor ruled out; empty if it can."""


def weigh_evidence(examples: Examples, x: np.ndarray, modes: np.ndarray, rng: np.random.Generator) -> Evidence:
    """Measure both correlations and judge them. `x` holds the scaled features, and `modes` count within a class."""
    target = examples.target.codes
    nuisance = examples.nuisance.codes
    attribute = measure_dependence(target, nuisance, np.zeros_like(target), examples.recordings, rng)
    hidden = measure_dependence(target * (modes.max() + 1) + modes, nuisance, target, examples.recordings, rng)
    by_class = np.array(
        [max(excess_information(modes[rows], compact(nuisance[rows])), 0.0) for rows in members(target)]
    )
    searchable = _searchable_classes(examples, x, rng)

    if too_few := _too_few_for_any_verdict(examples):
        return Evidence(attribute, hidden, by_class, "undetermined", too_few)
    is_notable = hidden.value >= NOTABLE_NATS or (by_class[searchable] >= STRONG_NATS).any()
    if is_notable and hidden.p <= SIGNIFICANCE:
        return Evidence(attribute, hidden, by_class, "hidden-correlation", "")

    class_shares = np.bincount(target) / len(target)
    doubt = _why_not_ruled_out(hidden, class_shares, searchable)
    notable_attribute_nats = min(NOTABLE_NATS, NOTABLE_SHARE_OF_ENTROPY * entr(class_shares).sum())
    if attribute.value >= notable_attribute_nats and attribute.p <= SIGNIFICANCE:
        return Evidence(attribute, hidden, by_class, "attribute-correlation", doubt)
    return Evidence(attribute, hidden, by_class, "undetermined" if doubt else "none", doubt)


def _searchable_classes(examples: Examples, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each class, whether it has enough independent examples to find modes in."""
    target = examples.target.codes
    nuisance = examples.nuisance.codes
    nuisance_values = np.array([len(np.unique(nuisance[rows])) for rows in members(target)])
    needed = np.maximum(MIN_EXAMPLES, MIN_EXAMPLES_PER_NUISANCE_VALUE * nuisance_values)
    independent = independent_rows(x, target * (nuisance.max() + 1) + nuisance, examples.recordings, rng)
    return np.bincount(target[independent]) >= needed


def _too_few_for_any_verdict(examples: Examples) -> str:
    count = len(examples.x)
    recordings = examples.recordings.max() + 1
    if count < MIN_EXAMPLES:
        return f"There are {count} examples, and a verdict needs at least {MIN_EXAMPLES}."
    if recordings < MIN_RECORDINGS:
        return f"The examples come from {recordings} independent groups, and a verdict needs at least {MIN_RECORDINGS}."
    return ""


def _why_not_ruled_out(hidden: Dependence, class_shares: np.ndarray, searchable: np.ndarray) -> str:
    if class_shares[searchable].sum() < MIN_SEARCHABLE_SHARE:
        return (
            f"Finding modes takes about {MIN_EXAMPLES} independent examples of a class, and "
            f"{MIN_EXAMPLES_PER_NUISANCE_VALUE} for each nuisance value; "
            f"{(~searchable).sum()} of the {len(searchable)} classes fall short."
        )
    if max(hidden.high, hidden.value + hidden.chance) >= STRONG_NATS:
        return "With so few independent examples, a strong hidden correlation would look like chance."
    return ""
