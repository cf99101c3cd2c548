"""Modes of real data, where the nuisance need not be a plain shift and clusters need not be Gaussian.

Cell-wise discovery proposes clusters. Wherever its model misfits, it spends extra clusters on the misfit, and those
follow the nuisance: a false hidden correlation. So a cluster must pass two checks, within its target value.

1. A valley of low density parts it from every other. Tails and skew have none.
2. No innocent account fits as well: one in which every nuisance value has the same modes in the same shares, and
   the nuisance only moves or stretches them, each in its own way. No such account is sought if one plain shift
   serves this class and the others alike.
"""

from itertools import combinations

import numpy as np
from scipy.special import entr

from sdhc.data.correlation import mutual_information
from sdhc.discovery.cellwise import cell_wise
from sdhc.discovery.mixture import DIMENSIONS
from sdhc.discovery.modes import Features, Modes
from sdhc.discovery.projection import compact, means, members, nearest, principal, sample, shifts, whitener
from sdhc.discovery.table_features import prepare_for_clustering
from sdhc.evaluation.accuracy import contingency

MIN_ROWS = 10  # of a mode, within its target value
MIN_SHARE = 0.025
MAX_VALLEY_DENSITY = 0.7  # a valley's density is at most this share of the lower peak's
MAX_ROWS_FOR_RESTARTS = 3000  # up to here one search may be unlucky, so each class takes the median of three
MAX_SHIFT_DIFFERENCE = 0.6  # in spreads of the noise
TOLERANCE = 0.03  # nats a row by which an innocent account may fit worse


def table_modes(
    x: np.ndarray,
    target: np.ndarray,
    nuisance: np.ndarray,
    count: int | None,
    rng: np.random.Generator,
    recordings: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's mode within its target value, the commonest first.

    Args:
        x: Features of about unit size, NaN where missing.
        target: Codes.
        nuisance: Codes.
        count: The most modes that a class may have; None leaves it to the data.
        rng: For every random choice.
        recordings: Rows that share a code are repeated measurements.
    """
    cells = target * (nuisance.max() + 1) + nuisance
    kept = np.arange(len(x)) if recordings is None else independent_rows(x, cells, recordings, rng)

    def search() -> np.ndarray:
        z = prepare_for_clustering(x, cells, rng)
        searched = (z if len(kept) == len(z) else z[kept]), target[kept], nuisance[kept]
        found = confirm(*searched, cell_wise(*searched, count, rng), rng)
        if len(kept) == len(z):
            return found
        classes = target.max() + 1
        return Modes.from_clusters(Features(*searched, classes), found).assign(Features(z, target, nuisance, classes))

    searches = [search() for _ in range(3 if len(kept) <= MAX_ROWS_FOR_RESTARTS else 1)]
    modes = np.zeros(len(x), int)
    for rows in members(target):
        tried = sorted(
            (compact(found[rows]) for found in searches),
            key=lambda own: excess_information(own, compact(nuisance[rows])),
        )
        middle = tried[len(tried) // 2]
        modes[rows] = (-np.bincount(middle)).argsort(kind="stable").argsort()[middle]
    return modes


def independent_rows(x: np.ndarray, cells: np.ndarray, recordings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many rows of each recording as it is worth, given how alike they are. Otherwise each subject is a cluster."""
    blocks = compact(cells * (recordings.max() + 1) + recordings)
    sizes = np.bincount(blocks)
    if sizes.max() == 1:
        return np.arange(len(x))
    y = principal(np.nan_to_num(x), 4 * DIMENSIONS, rng)
    within, total = (
        np.square(y - means(y, by)[by]).sum() / max(len(y) - len(np.unique(by)), 1) for by in (blocks, cells)
    )
    alike = np.clip(1 - within / (total + 1e-12), 0, 1)  # the intraclass correlation
    order = np.lexsort((rng.random(len(x)), blocks))
    place = np.arange(len(x)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.sort(order[place < np.repeat(np.round(sizes / (1 + (sizes - 1) * alike)), sizes)])


def confirm(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, clusters: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """What is left of some clusters after both checks."""
    modes = np.zeros(len(x), int)
    views = []
    for rows in members(target):
        if np.ptp(clusters[rows]):
            views.append((rows, principal(x[rows], DIMENSIONS, rng).astype(float), compact(nuisance[rows])))
            modes[rows] = _merge(*views[-1][1:], compact(clusters[rows]))
    agreed = _shifts_agree(principal(x, DIMENSIONS, rng).astype(float), target, nuisance, modes)
    for rows, y, values in views:
        if contingency(values, modes[rows]).max(1).sum() > (1 - MIN_SHARE) * len(rows):  # they copy the nuisance
            modes[rows] = 0
        elif not agreed[rows[0]]:
            modes[rows] = _unless_explained_by_nuisance(y, values, modes[rows], rng)
    return modes


def _shifts_agree(y: np.ndarray, target: np.ndarray, nuisance: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """For each row, whether the nuisance moves its class as it moves the other classes, which bears the modes out."""
    labels = compact(target * (modes.max() + 1) + modes)
    pieces = compact(labels * (nuisance.max() + 1) + nuisance)
    y = y @ whitener(y - means(y, pieces)[pieces])
    agreed = np.zeros(len(y), bool)
    for rows in members(target):
        others = np.flatnonzero(target != target[rows[0]])
        others = others[:: len(others) // 5000 + 1]
        if len(others) and np.isin(nuisance[rows], nuisance[others]).all():
            own, theirs = (shifts(y[some], nuisance[some], compact(labels[some])) for some in (rows, others))
            agreed[rows] = (own[nuisance[rows]] - theirs[nuisance[rows]]).var(0).sum() < MAX_SHIFT_DIFFERENCE**2
    return agreed


def _merge(y: np.ndarray, nuisance: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Dissolve tiny clusters, and join pairs with no valley between them, the least parted first."""
    y = y - shifts(y, nuisance, labels)[nuisance]
    y = y @ whitener(y - means(y, labels)[labels])
    large = np.bincount(labels) >= min(max(MIN_ROWS, MIN_SHARE * len(y)), int(np.bincount(labels).max()))
    labels = compact(np.where(large[labels], labels, np.flatnonzero(large)[nearest(y, means(y, labels)[large])]))
    while labels.any():
        own = members(labels)
        depth, kept, gone = min(
            (_valley(y, nuisance, own[a], own[b]), a, b) for a, b in combinations(range(len(own)), 2)
        )
        if depth > 0:
            break
        labels = compact(np.where(labels == gone, kept, labels))
    return labels


def _valley(y: np.ndarray, nuisance: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    """Positive if the density dips between two sets of rows, both clearly and by more than chance would."""
    start = y[one].mean(0)
    rows = np.concatenate([one, other])
    axis = y[other].mean(0) - start
    along = (y[rows] - start) @ axis / (axis @ axis + 1e-12)
    counts = np.stack([np.bincount(nuisance[rows], abs(along - at) < 1 / 6) for at in (0, 1, 0.4, 0.5, 0.6)])
    peak = counts[:2].sum(1).min()
    floor = counts[2:].sum(1).min()
    pooled = min(MAX_VALLEY_DENSITY * peak - floor, peak - floor - 2 * np.sqrt(peak + floor)) / (peak + floor + 1)
    # One nuisance value's rows, laid on another's tail, make a peak too. So the rarer end must not be a mere tail.
    rarer = counts[:2].min(0).sum()
    before = np.where(counts[0] < counts[1], counts[2], counts[4]).sum()
    if rarer < 0.005 * len(rows):  # they never meet, so it is a third cluster that places them
        return float(pooled)
    return float(min(pooled, (rarer + 1 + np.sqrt(before) / 2 - MAX_VALLEY_DENSITY * before) / (rarer + before + 1)))


def _unless_explained_by_nuisance(
    y: np.ndarray, nuisance: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The labels, unless an account with next to no tie between mode and nuisance fits about as well."""
    from sklearn.cluster import KMeans

    if not excess_information(labels, nuisance) > 0.005:
        return labels
    pieces = labels * (nuisance.max() + 1) + nuisance
    # With no hidden correlation, a nuisance value's mean and size say how it moved and stretched the modes.
    aligned = (y - means(y, nuisance)[nuisance]) @ whitener(y - means(y, pieces)[pieces])
    aligned /= np.sqrt(means(aligned**2, nuisance).mean(1, keepdims=True) + 1e-12)[nuisance]
    best = labels
    least = _misfit(y, nuisance, labels) + TOLERANCE
    fitted = aligned[sample(len(y), 2000, rng)]
    for count in range(1, min(labels.max() + 1, len(np.unique(fitted, axis=0))) + 1):
        centres = KMeans(count, n_init=3, random_state=int(rng.integers(2**31))).fit(fitted).cluster_centers_
        rival = nearest(aligned, centres)
        for rows in members(nuisance):
            for _ in range(3):
                used = np.unique(rival[rows])
                rival[rows] = used[nearest(aligned[rows], means(aligned[rows], rival[rows])[used])]
        if (
            excess_information(rival, nuisance) < excess_information(labels, nuisance) / 4
            and (misfit := _misfit(y, nuisance, rival)) < least
        ):
            best = compact(rival)
            least = misfit
    return best


def excess_information(labels: np.ndarray, nuisance: np.ndarray) -> float:
    """I(label; nuisance), less what chance gives."""
    return mutual_information(contingency(labels, nuisance)) - labels.max() * nuisance.max() / (2 * len(labels))


def _misfit(y: np.ndarray, nuisance: np.ndarray, labels: np.ndarray) -> float:
    """Nats a row to encode the labels and the rows, each nuisance value having its own centres, shares and spread."""
    pieces = compact(labels * (nuisance.max() + 1) + nuisance)
    table = contingency(nuisance, labels)
    residuals = y - means(y, pieces)[pieces]
    whiten = whitener(residuals)
    rows, width = y.shape
    spreads = (np.bincount(nuisance, np.square(residuals @ whiten).mean(1)) + 2) / (table.sum(1) + 2)
    naming = entr(table / rows).sum() - entr(table.sum(1) / rows).sum()
    placing = width * np.log(spreads)[nuisance].mean() / 2 - np.linalg.slogdet(whiten)[1]
    return float(naming + placing + (pieces.max() + 1) * width / (2 * rows))
