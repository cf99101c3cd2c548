"""Modes where each nuisance value has features of its own: cut every cell, then match the pieces across values."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from sdhc.discovery import graph, matching
from sdhc.discovery.projection import compact, members, sample

Key = tuple[int, int]
STARTS, FEW_CELLS = 4, 6
MOST_AUTOMATIC = 6
WEAKEST_NECK = 0.125
"""A dearer first cut is no sign of modes. It may be twice as dear when the user says that there are some."""
CUT_WEIGHT = 0.1
"""What a cut's own cost counts for, beside how well its pieces repeat another nuisance value's geometry."""


def cut_and_match(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator
) -> np.ndarray:
    target, nuisance = compact(target), compact(nuisance)
    rows = {(target[own[0]], nuisance[own[0]]): own for own in members(target * len(x) + nuisance)}
    used = [np.flatnonzero(x[own[sample(len(own), 2000, rng)]].any(0)) for own in members(nuisance)]
    most = (count or MOST_AUTOMATIC) + (count is None or count > 2)
    cells = {(t, v): graph.Cell(graph.soften(x[own].take(used[v], 1)), most, rng) for (t, v), own in rows.items()}
    costs = [[cell.costs for (t, _), cell in cells.items() if t == value] for value in range(target.max() + 1)]
    pieces = _Pieces(cells, [_real_count(own, count) for own in costs], rng)
    pieces.reconcile()
    pieces.rejoin()
    orders = matching.match([pieces.geometry(v) for v in range(len(used))], pieces.owners, rng)
    labels = np.zeros(len(x), int)
    for (t, v), own in rows.items():
        labels[own] = orders[v].argsort()[pieces.firsts[t] + pieces.cuts[t, v].labels] - pieces.firsts[t]
    return labels


def _real_count(costs: list[list[float]], count: int | None) -> int:
    """The count after which cutting any cell becomes much harder."""
    levels = np.full(max(map(len, costs)) + 1, graph.NO_CUT)
    for own in costs:
        levels[: len(own)] = np.minimum(levels[: len(own)], np.maximum.accumulate(own))
    if count == 1 or len(levels) == 1 or levels[0] > WEAKEST_NECK * (1 if count is None else 2):
        return 1
    jumps = (levels[1:] + 0.03) / (levels[:-1] + 0.03)
    return int(jumps[: (count or MOST_AUTOMATIC) - 1].argmax()) + 2


class _Cut(NamedTuple):
    labels: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    cost: float


class _Pieces:
    """The current cut of every (target, nuisance) cell."""

    def __init__(self, cells: dict[Key, graph.Cell], counts: list[int], rng: np.random.Generator) -> None:
        self.cells, self.counts, self.rng = cells, counts, rng
        self.owners, self.firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum([0, *counts])
        self.cuts = {
            key: self._cut(key, cell.into(counts[key[0]]), max(cell.costs[: counts[key[0]] - 1], default=0))
            for key, cell in cells.items()
        }
        whole = [key for key, cut in self.cuts.items() if len(cut.sizes) == counts[key[0]] > 1]
        clean = {key[0]: key for key in sorted(whole, key=lambda key: -self.cuts[key].cost)}
        self.models = {key: clean[key[0]] for key in whole if key != clean[key[0]]}
        """For each doubtful cell, the most cleanly cut one of its target value."""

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
        self.cuts = min(outcomes, key=lambda outcome: outcome[0])[1]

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
        reference, own = self.geometry(self.models[key][1]), self.geometry(key[1])
        return matching.fit_to(reference, own, self.owners, self.rng)[0] + CUT_WEIGHT * cut.cost
