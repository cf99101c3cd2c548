"""Our discovery, which cannot split on the nuisance. It is not from the paper."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from sdhc.config import MAX_MODES
from sdhc.discovery import graph, matching
from sdhc.discovery.mixture import ShiftMixture
from sdhc.discovery.projection import compact, members, principal, sample

FEWEST_ROWS_A_MODE = 5
FEWEST_GRAPH_FEATURES = 16
LEAST_OVERLAP = 0.25
WEAKEST_NECK = 0.12


def cell_wise(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator
) -> np.ndarray:
    """Each row's mode within its target value.

    The data decides how many modes are real, up to `count`. Any more that were asked for are cut from those
    in a way that says nothing about the nuisance, so a generous count does no harm.
    """
    search = _by_graph if _apart(x, target, nuisance, rng) else _by_mixture
    labels = search(x, target, nuisance, count, rng)
    for rows in members(target):
        labels[rows] = compact(labels[rows])
        while count is not None and labels[rows].max() + 1 < min(count, len(rows) // FEWEST_ROWS_A_MODE):
            largest = rows[labels[rows] == np.bincount(labels[rows]).argmax()]
            half = _halve(x[largest], nuisance[largest], rng)
            if not half.any():
                break
            labels[largest[half]] = labels[rows].max() + 1
    return labels


def _apart(x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether rows vary along different directions under different nuisance values. No shift explains that."""
    common = [rows for rows in sorted(members(nuisance), key=len)[-4:] if len(rows) >= 100]
    if x.shape[1] < FEWEST_GRAPH_FEATURES or len(common) < 2:
        return False
    taken = [rows[sample(len(rows), 400, rng)] for rows in common]
    # Cosines between covariances, by way of Gram matrices. Halves of each sample keep noise out of the norms.
    halves = [[_centred(x[rows[at::2]], target[rows[at::2]]) for at in (0, 1)] for rows in taken]
    inner = np.array([[np.square(one[0] @ other[1].T).mean() for other in halves] for one in halves])
    cosines = inner / np.sqrt(np.outer(inner.diagonal(), inner.diagonal()) + 1e-30)
    return bool(cosines[~np.eye(len(common), dtype=bool)].mean() < LEAST_OVERLAP)


def _centred(x: np.ndarray, groups: np.ndarray) -> np.ndarray:
    centred = x.copy()
    for rows in members(groups):
        centred[rows] -= x[rows].mean(0)
    return centred


def _halve(x: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The upper half of every cell along the cells' main direction."""
    along, upper = principal(_centred(x, nuisance), 1, rng)[:, 0], np.zeros(len(x), bool)
    for rows in members(nuisance):
        upper[rows[along[rows].argsort(kind="stable")[(len(rows) + 1) // 2 :]]] = True
    return upper


def _by_mixture(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator
) -> np.ndarray:
    labels = np.zeros(len(x), int)
    for rows in members(target):
        mixture = ShiftMixture(x[rows], nuisance[rows], rng)
        fits, scores = [], []
        for tried in range(1, max(min(count or MAX_MODES, len(rows) // FEWEST_ROWS_A_MODE), 1) + 1):
            fits.append(mixture.fit(tried))
            scores.append(fits[-1].bic if count else fits[-1].icl)
            if tried - np.argmin(scores) > 3:
                break
        labels[rows] = fits[np.argmin(scores)].labels
    return labels


def _by_graph(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator
) -> np.ndarray:
    target, nuisance = compact(target), compact(nuisance)
    cells = {(target[rows[0]], nuisance[rows[0]]): rows for rows in members(target * len(x) + nuisance)}
    used = [np.flatnonzero(x[rows[sample(len(rows), 2000, rng)]].any(0)) for rows in members(nuisance)]
    soft = {(t, v): graph.soften(x[rows].take(used[v], 1)) for (t, v), rows in cells.items()}
    most = (count or 6) + (count is None or count > 2)
    cuts = {cell: graph.cut(rows, most, rng) for cell, rows in soft.items()}
    counts, pieces = [], {}
    for value in range(target.max() + 1):
        own = {cell: found for cell, found in cuts.items() if cell[0] == value}
        counts.append(_real_count([found.costs for found in own.values()], count))
        pieces |= _merged({cell: found.into(counts[-1]) for cell, found in own.items()}, soft)
    owners, firsts = np.repeat(np.arange(len(counts)), counts), np.cumsum([0, *counts])
    clusters: list[list[np.ndarray | None]] = [[None] * len(owners) for _ in used]
    for (t, v), found in pieces.items():
        for at, rows in enumerate(members(found)):
            clusters[v][firsts[t] + at] = soft[t, v][rows]
    orders = matching.match([matching.geometry(own) for own in clusters], owners, rng)
    labels = np.zeros(len(x), int)
    for (t, v), rows in cells.items():
        labels[rows] = orders[v].argsort()[firsts[t] + pieces[t, v]] - firsts[t]
    return labels


def _real_count(costs: list[list[float]], count: int | None) -> int:
    """The count after which cutting any cell becomes much harder."""
    levels = np.full(max(map(len, costs)) + 1, graph.NO_CUT)
    for own in costs:
        levels[: len(own)] = np.minimum(levels[: len(own)], np.maximum.accumulate(own))
    if count == 1 or len(levels) == 1 or (count is None and levels[0] > WEAKEST_NECK):
        return 1
    jumps = (levels[1:] + 0.03) / (levels[:-1] + 0.03)
    return int(jumps[: (count or 6) - 1].argmax()) + 2


def _merged(
    pieces: dict[tuple[int, int], np.ndarray], rows: dict[tuple[int, int], np.ndarray]
) -> dict[tuple[int, int], np.ndarray]:
    """Rejoin pieces that lie much closer than any in the best-separated cell: there, a mode is missing."""
    pieces = {cell: compact(labels) for cell, labels in pieces.items()}
    centres = {cell: np.stack([rows[cell][own].mean(0) for own in members(labels)]) for cell, labels in pieces.items()}
    cut = [cell for cell in pieces if len(centres[cell]) > 1]
    reach = max(
        (pdist(centres[cell]).min() for cell in cut if len(centres[cell]) == max(map(len, centres.values()))), default=0
    )
    return pieces | {cell: fcluster(linkage(centres[cell]), reach / 2, "distance")[pieces[cell]] - 1 for cell in cut}
