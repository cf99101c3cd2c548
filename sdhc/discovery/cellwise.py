"""Our discovery, which cannot split on the nuisance. It is not from the paper."""

from functools import partial
from itertools import compress

import numpy as np

from sdhc.config import MAX_MODES
from sdhc.discovery.cutting import cut_and_match
from sdhc.discovery.mixture import ShiftMixture
from sdhc.discovery.projection import compact, members, principal, sample, shifts
from sdhc.evaluation.accuracy import contingency

MIN_ROWS_PER_MODE = 5
MIN_GRAPH_FEATURES = 16
MIN_OVERLAP = 0.25
ABSENT_SHARE = 0.005


def cell_wise(
    x: np.ndarray,
    target: np.ndarray,
    nuisance: np.ndarray,
    count: int | None,
    rng: np.random.Generator,
    hidden_features: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's mode within its target value.

    The data decides how many modes are real, up to `count`. Any more that were asked for are cut from those
    in a way that says nothing about the nuisance, so a generous count does no harm. A network's
    `hidden_features` of the same rows help to cut cells whose rows are noisy.
    """
    search = (
        partial(cut_and_match, hidden_features=hidden_features)
        if _covariances_differ(x, target, nuisance, rng)
        else _by_mixture
    )
    labels = search(x, target, nuisance, count, rng)
    for rows in members(target):
        labels[rows] = compact(labels[rows])
        while count is not None and labels[rows].max() + 1 < min(count, len(rows) // MIN_ROWS_PER_MODE):
            largest = rows[labels[rows] == np.bincount(labels[rows]).argmax()]
            half = _halve(x[largest], nuisance[largest], rng)
            if not half.any():
                break
            labels[largest[half]] = labels[rows].max() + 1
    return labels


def _covariances_differ(x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether rows vary along different directions under different nuisance values. No shift explains that."""
    common = [rows for rows in sorted(members(nuisance), key=len)[-4:] if len(rows) >= 100]
    if x.shape[1] < MIN_GRAPH_FEATURES or len(common) < 2:
        return False
    taken = [rows[sample(len(rows), 400, rng)] for rows in common]
    # The cheap test first. Plain covariances also differ when the modes' shares do, so whitened ones must agree.
    if _overlap([_centred(x[rows], target[rows]) for rows in taken]) >= MIN_OVERLAP:
        return False
    y = principal(np.concatenate([_centred(x[rows], target[rows]) for rows in taken]), 32, np.random.default_rng(0))
    white = np.linalg.svd(y, full_matrices=False)
    kept = white.U[:, 1e-4 * white.S[0] < white.S]
    return _overlap(np.split(kept, np.cumsum([len(rows) for rows in taken[:-1]]))) < 2 * MIN_OVERLAP


def _overlap(groups: list[np.ndarray]) -> float:
    """The mean cosine between the groups' covariances. Taking each from two halves keeps noise out of the norms."""
    inner = (
        np.array([[np.square(one[::2] @ other[1::2].T).mean(dtype=float) for other in groups] for one in groups])
        + 1e-30
    )
    cosines = inner / np.sqrt(np.outer(inner.diagonal(), inner.diagonal()))
    return float(cosines[~np.eye(len(groups), dtype=bool)].mean())


def _centred(x: np.ndarray, groups: np.ndarray) -> np.ndarray:
    centred = x.copy()
    for rows in members(groups):
        centred[rows] -= x[rows].mean(0)
    return centred


def _halve(x: np.ndarray, nuisance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The upper half of every cell along the cells' main direction."""
    along = principal(_centred(x, nuisance), 1, rng)[:, 0]
    upper = np.zeros(len(x), bool)
    for rows in members(nuisance):
        upper[rows[along[rows].argsort(kind="stable")[(len(rows) + 1) // 2 :]]] = True
    return upper


def _by_mixture(
    x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator
) -> np.ndarray:
    labels = np.zeros(len(x), int)
    nuisance = compact(nuisance)
    groups = members(target)
    for rows in groups:
        labels[rows] = _best_mixture(x[rows], nuisance[rows], count, rng)
    # A cell that shares one mode with the others matches them equally well in several ways, each with its own
    # shift. The other target values say which shift it is.
    loose = [_loosely_matched(labels[rows], nuisance[rows]) for rows in groups]
    if any(loose) and not all(loose):
        sure = np.concatenate([rows for rows, one in zip(groups, loose, strict=True) if not one])
        moved = np.zeros((nuisance.max() + 1, x.shape[1]), x.dtype)
        moved[: nuisance[sure].max() + 1] = shifts(x[sure], nuisance[sure], target[sure] * MAX_MODES + labels[sure])
        for rows in compress(groups, loose):
            labels[rows] = _best_mixture(x[rows] - moved[nuisance[rows]], nuisance[rows], count, rng)
    return labels


def _best_mixture(x: np.ndarray, nuisance: np.ndarray, count: int | None, rng: np.random.Generator) -> np.ndarray:
    mixture = ShiftMixture(x, nuisance, rng)
    fits = []
    scores = []
    for tried in range(1, max(min(count or MAX_MODES, len(x) // MIN_ROWS_PER_MODE), 1) + 1):
        fits.append(mixture.fit(tried))
        scores.append(fits[-1].bic if count else fits[-1].icl)
        if tried - np.argmin(scores) > 3:
            break
    return fits[np.argmin(scores)].labels


def _loosely_matched(labels: np.ndarray, nuisance: np.ndarray) -> bool:
    sizes = contingency(labels, compact(nuisance))
    present = sizes > ABSENT_SHARE * sizes.sum(0)
    return min(present.shape) > 1 and present[present.sum(1) > 1].sum(0).min() < 2
