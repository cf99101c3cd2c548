"""Modes where each nuisance value has features of its own: cut every cell, then match the pieces across values."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from sdhc.discovery import graph, matching
from sdhc.discovery.projection import compact, members, sample

Key = tuple[int, int]
STARTS = 4
FEW_CELLS = 6
MAX_AUTOMATIC = 6
MAX_FIRST_CUT_COST = 0.125
"""A costlier first cut is no sign of modes. If the user says that there are some, it may cost twice as much, and twice
that again for noisy rows."""
NOISY_ATTEMPTS = 6
DECISIVE_COST_RATIO = 3
"""A count is beyond doubt if the next cut costs so many times as much."""
MAX_DISAGREEMENT_RATIO = 5
"""No higher count is tried after one that disagrees so many times as much as the best."""
CUT_WEIGHT = 0.1
"""What a cut's own cost counts for, beside how well its pieces repeat another nuisance value's geometry."""


def cut_and_match(
    x: np.ndarray,
    target: np.ndarray,
    nuisance: np.ndarray,
    count: int | None,
    rng: np.random.Generator,
    hidden_features: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's piece within its target value. A network's `hidden_features` help where the rows are noisy."""
    target = compact(target)
    nuisance = compact(nuisance)
    rows = {(target[own[0]], nuisance[own[0]]): own for own in members(target * len(x) + nuisance)}
    used = [np.flatnonzero(x[own[sample(len(own), 2000, rng)]].any(0)) for own in members(nuisance)]
    most = (count or MAX_AUTOMATIC) + (count is None or count > 2)
    rooted = {(t, v): graph.signed_root(x[own].take(used[v], 1)) for (t, v), own in rows.items()}
    max_cost = MAX_FIRST_CUT_COST * (1 if count is None else 2 if hidden_features is None else 4)

    def attempt() -> _Pieces:
        aids = {key: None if hidden_features is None else hidden_features[own] for key, own in rows.items()}
        cells = {key: graph.CellGraph(rooted[key], most, rng, aids[key]) for key in rows}
        costs = [[cell.costs for (t, _), cell in cells.items() if t == value] for value in range(target.max() + 1)]
        return _best_pieces(
            cells, [_count_from_cut_costs(own, count, max_cost) for own in costs], count or MAX_AUTOMATIC, rng
        )

    attempts = (attempt() for _ in range(1 if hidden_features is None else NOISY_ATTEMPTS))
    pieces = min(attempts, key=lambda one: one.disagreement)
    pieces.rejoin()
    orders = matching.match([pieces.geometry(v) for v in range(len(used))], pieces.owners, rng)
    labels = np.zeros(len(x), int)
    for (t, v), own in rows.items():
        labels[own] = orders[v].argsort()[pieces.firsts[t] + pieces.cuts[t, v].labels] - pieces.firsts[t]
    return labels


class _Guess(NamedTuple):
    modes: int
    sure: bool


def _count_from_cut_costs(costs: list[list[float]], count: int | None, max_cost: float) -> _Guess:
    """The count after which cutting any cell of a target value becomes much harder."""
    levels = np.full(max(map(len, costs)) + 1, graph.NO_CUT)
    for own in costs:
        levels[: len(own)] = np.minimum(levels[: len(own)], np.maximum.accumulate(own))
    if count == 1 or len(levels) == 1 or levels[0] > max_cost:
        return _Guess(1, sure=True)
    jumps = ((levels[1:] + 0.03) / (levels[:-1] + 0.03))[: (count or MAX_AUTOMATIC) - 1]
    return _Guess(int(jumps.argmax()) + 2, sure=jumps.max() > DECISIVE_COST_RATIO)


def _best_pieces(
    cells: dict[Key, graph.CellGraph], guesses: list[_Guess], most: int, rng: np.random.Generator
) -> "_Pieces":
    """The guessed counts' pieces, or in place of doubtful ones the count whose geometry the nuisance values agree on.

    Necks alone mislead where cells are lopsided. But a cut inside a mode seldom falls alike under every value.
    """
    guessed = [guess.modes for guess in guesses]
    best = _Pieces(cells, guessed, rng)
    best.reconcile()
    for count in range(2, min(most, MAX_AUTOMATIC) + 1 if best.models else 0):
        counts = [guess.modes if guess.sure else count for guess in guesses]
        if counts != guessed:
            rival = _Pieces(cells, counts, rng)
            if len(rival.models) < len(best.models):
                break
            rival.reconcile()
            if rival.disagreement < best.disagreement:
                best = rival
            elif sum(counts) > sum(guessed) and rival.disagreement > MAX_DISAGREEMENT_RATIO * best.disagreement:
                break
    return best


class _Cut(NamedTuple):
    labels: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    cost: float


class _Pieces:
    """The current cut of every (target, nuisance) cell."""

    def __init__(self, cells: dict[Key, graph.CellGraph], counts: list[int], rng: np.random.Generator) -> None:
        self.cells = cells
        self.counts = counts
        self.rng = rng
        self.owners = np.repeat(np.arange(len(counts)), counts)
        self.firsts = np.cumsum([0, *counts])
        self.cuts = {
            key: self._cut(key, cell.into(counts[key[0]]), max(cell.costs[: counts[key[0]] - 1], default=0))
            for key, cell in cells.items()
        }
        whole = [key for key, cut in self.cuts.items() if len(cut.sizes) == counts[key[0]] > 1]
        clean = {key[0]: key for key in sorted(whole, key=lambda key: -self.cuts[key].cost)}
        self.models = {key: clean[key[0]] for key in whole if key != clean[key[0]]}
        """For each doubtful cell, the most cleanly cut one of its target value."""
        self.disagreement = np.inf
        """Once reconciled, the mean squared difference between their geometries."""

    def geometry(self, nuisance: int) -> np.ndarray:
        cuts = {t: cut for (t, v), cut in self.cuts.items() if v == nuisance}
        places = np.concatenate([self.firsts[t] + np.arange(len(cut.sizes)) for t, cut in cuts.items()])
        centres, sizes = (
            np.concatenate([getattr(cut, part) for cut in cuts.values()]) for part in ("centres", "sizes")
        )
        distances = np.full((len(self.owners),) * 2, np.nan)
        distances[np.ix_(places, places)] = matching.geometry(centres, sizes)
        return distances

    def reconcile(self) -> None:
        """Recut the doubtful cells so that they repeat the clean cells' geometry.

        A rare mode's neck can be wider than one inside a common mode, but only the right cut repeats the geometry.
        Two wrong cuts can hold each other in place, so the search starts from several.
        """
        options = {key: self._options(key) for key in self.models}
        outcomes = []
        for start in range(STARTS if len(options) <= FEW_CELLS else 1):
            self.cuts |= {key: own[min(start, len(own) - 1)] for key, own in options.items()}
            for key in [*options] * 2:
                self.cuts[key] = min(options[key], key=partial(self._misfit, key))
            outcomes.append((sum(self._misfit(key, self.cuts[key]) for key in options), dict(self.cuts)))
        misfit, self.cuts = min(outcomes, key=lambda outcome: outcome[0])
        misfit -= CUT_WEIGHT * sum(self.cuts[key].cost for key in options)
        self.disagreement = misfit / max(len(options), 1) / len(self.owners) ** 2

    def rejoin(self) -> None:
        """Pieces that lie much closer than the clean cell's are one mode: in that cell, another is missing."""
        for key, model in self.models.items():
            groups = fcluster(linkage(self.cuts[key].centres), pdist(self.cuts[model].centres).min() / 2, "distance")
            self.cuts[key] = self._cut(key, groups[self.cuts[key].labels] - 1, 0)

    def _cut(self, key: Key, labels: np.ndarray, cost: float) -> _Cut:
        return _Cut(labels, self.cells[key].centres(labels), np.bincount(labels), cost)

    def _options(self, key: Key) -> list[_Cut]:
        """A rare mode often resembles a mode of another target value, so cuts towards those are tried too."""
        beside = np.concatenate([cut.centres for (_, v), cut in self.cuts.items() if v == key[1]])
        foreign = [cut.centres for (t, v), cut in self.cuts.items() if v == key[1] and t != key[0]] or [beside]
        others = np.concatenate(foreign)
        found = self.cells[key].alternatives(
            self.counts[key[0]], np.vstack([others - beside.mean(0), others - others.mean(0)])
        )
        return [self._cut(key, labels, cost) for cost, labels in found if labels.max() + 1 == self.counts[key[0]]] or [
            self.cuts[key]
        ]

    def _misfit(self, key: Key, cut: _Cut) -> float:
        self.cuts[key] = cut
        reference = self.geometry(self.models[key][1])
        own = self.geometry(key[1])
        return matching.fit_to(reference, own, self.owners, self.rng)[0] + CUT_WEIGHT * cut.cost
