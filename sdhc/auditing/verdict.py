"""From the evidence to one of four verdicts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import entr

from sdhc.auditing.dependence import Dependence, measure
from sdhc.data.tables.examples import Examples
from sdhc.discovery.projection import compact, members
from sdhc.discovery.table_modes import excess_information, independent_rows

Verdict = Literal["hidden-correlation", "attribute-correlation", "none", "undetermined"]

SIGNIFICANCE = 0.01
NOTABLE = 0.02
"""Nats. The paper's weakest hidden correlation is 0.02."""
STRONG = 0.1
"""Nats. Ruling a hidden correlation out means ruling this much out; in one class alone, this much is notable."""
MIN_EXAMPLES = 100
MIN_GROUPS = 20
MIN_A_NUISANCE_VALUE = 20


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
    recordings = examples.recordings
    attribute = measure(target, nuisance, np.zeros_like(target), recordings, rng)
    hidden = measure(target * (modes.max() + 1) + modes, nuisance, target, recordings, rng)
    classes = members(target)
    sizes = np.bincount(target)
    by_class = np.array([max(excess_information(modes[rows], compact(nuisance[rows])), 0.0) for rows in classes])
    needed = [max(MIN_EXAMPLES, MIN_A_NUISANCE_VALUE * len(np.unique(nuisance[rows]))) for rows in classes]
    independent = independent_rows(x, target * (nuisance.max() + 1) + nuisance, recordings, rng)
    searchable = np.bincount(target[independent]) >= needed

    scant = _scant(len(target), recordings.max() + 1)
    notable = hidden.value >= NOTABLE or (by_class[searchable] >= STRONG).any()
    if not scant and notable and hidden.p <= SIGNIFICANCE:
        return Evidence(attribute, hidden, by_class, "hidden-correlation", "")
    doubt = scant
    if not scant and sizes[searchable].sum() < 0.75 * len(target):
        doubt = (
            f"Finding modes takes about {MIN_EXAMPLES} independent examples of a class, and "
            f"{MIN_A_NUISANCE_VALUE} for each nuisance value; "
            f"{(~searchable).sum()} of the {len(sizes)} classes fall short."
        )
    elif not scant and max(hidden.high, hidden.value + hidden.chance) >= STRONG:
        doubt = "With so few independent examples, a strong hidden correlation would look like chance."
    # A rare class has little entropy, so a tie that matters to it is small in nats.
    least = min(NOTABLE, 0.03 * entr(sizes / len(target)).sum())
    if not scant and attribute.p <= SIGNIFICANCE and attribute.value >= least:
        return Evidence(attribute, hidden, by_class, "attribute-correlation", doubt)
    return Evidence(attribute, hidden, by_class, "undetermined" if doubt else "none", doubt)


def _scant(examples: int, recordings: int) -> str:
    if examples < MIN_EXAMPLES:
        return f"There are {examples} examples, and a verdict needs at least {MIN_EXAMPLES}."
    if recordings < MIN_GROUPS:
        return f"The examples come from {recordings} independent groups, and a verdict needs at least {MIN_GROUPS}."
    return ""
