"""Cuts one (target, nuisance) cell at the narrowest necks of its neighbourhood graph.

The graph joins a few hundred anchors, not the rows, so the cost is linear in the rows, and repeated rows do not
fall apart into islands. A sweep for the lowest normalised cut finds a mode of 5% where k-means would halve the rest.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from sdhc.discovery.projection import nearest, principal, sample, unit

DIMENSIONS = 32
ANCHORS, ROWS_AN_ANCHOR, LINKS = 350, 4, 4
GRAPH_ROWS = 8000
DRAWS = 3
SMALLEST_SHARE = 0.02
NO_CUT = 1.0


@dataclass(frozen=True)
class Cuts:
    """A cell cut into 1, 2, 3, ... pieces."""

    labels: list[np.ndarray]
    costs: list[float]
    """The normalised cut that made each further piece: near 0 between modes."""

    def into(self, count: int) -> np.ndarray:
        return self.labels[min(count, len(self.labels)) - 1]


def soften(x: np.ndarray) -> np.ndarray:
    """Square roots at unit length, so that which features are on matters more than how strongly."""
    return unit(np.copysign(np.sqrt(np.abs(x)), x))


def cut(x: np.ndarray, most: int, rng: np.random.Generator) -> Cuts:
    """Cut softened rows into up to `most` pieces, on several draws of anchors, which share one graph."""
    links = _links(unit(principal(x, DIMENSIONS, rng)), rng)
    graph = (links.T @ links).tocsr()
    graph.setdiag(0)
    pieces = np.zeros(graph.shape[0], int)
    labels, costs = [np.zeros(len(x), int)], []
    smallest = SMALLEST_SHARE * graph.sum()
    options = [_bisect(graph, pieces == 0, smallest, rng)]
    while len(labels) < most:
        at = min(range(len(options)), key=lambda piece: options[piece][0])
        cost, side = options[at]
        if cost >= NO_CUT:
            break
        pieces[side] = len(options)
        labels.append((links @ np.eye(len(options) + 1)[pieces]).argmax(1))
        costs.append(cost)
        if len(labels) < most:
            options.append(_bisect(graph, pieces == len(options), smallest, rng))
            options[at] = _bisect(graph, pieces == at, smallest, rng)
    return Cuts(labels, costs)


def _links(z: np.ndarray, rng: np.random.Generator) -> scipy.sparse.csr_array:
    """Each row's nearest anchors in each draw, shape (rows, anchors)."""
    fitted = z[sample(len(z), GRAPH_ROWS, rng)]
    count = min(ANCHORS, max(len(z) // ROWS_AN_ANCHOR, 1))
    links, columns = min(LINKS, count), []
    for draw in range(DRAWS):
        anchors = fitted[sample(len(fitted), count, rng)]
        for _ in range(2):
            owners = scipy.sparse.csc_array(
                (np.ones(len(fitted), "f"), nearest(fitted, anchors), range(len(fitted) + 1)), (count, len(fitted))
            )
            anchors = unit(owners @ fitted + 1e-3 * anchors)
        parts = np.array_split(z, len(z) // GRAPH_ROWS + 1)
        columns.append(draw * count + np.concatenate([_largest(part @ anchors.T, links) for part in parts]))
    index = np.concatenate(columns, 1)
    starts = np.arange(len(z) + 1) * index.shape[1]
    return scipy.sparse.csr_array((np.ones(index.size), index.ravel(), starts), (len(z), DRAWS * count))


def _largest(scores: np.ndarray, count: int) -> np.ndarray:
    found = []
    for _ in range(count):
        found.append(scores.argmax(1))
        scores[np.arange(len(scores)), found[-1]] = -np.inf
    return np.stack(found, 1)


def _bisect(
    whole: scipy.sparse.csr_array, inside: np.ndarray, smallest: float, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The lowest normalised cut along any of a piece's leading eigenvectors, and the anchors on one side of it."""
    nodes = np.flatnonzero(inside)
    best, side = NO_CUT, nodes[:0]
    if len(nodes) < 12:
        return best, side
    graph = whole[nodes][:, nodes].tocoo()
    degrees = graph.sum(1) + 1e-9
    root = scipy.sparse.diags_array(degrees**-0.5)
    vectors = scipy.sparse.linalg.eigsh(root @ graph @ root, 5, which="LA", tol=1e-3, v0=rng.random(len(nodes)))[1]
    for order in (root @ vectors).T.argsort(1):
        ends = np.sort(order.argsort()[np.stack(graph.coords)], 0)
        crossing = np.cumsum(
            np.bincount(ends[0], graph.data, len(nodes)) - np.bincount(ends[1], graph.data, len(nodes))
        )
        volume = degrees[order].cumsum()
        rest = volume[-1] - volume + 1e-9
        # One anchor's worth of edges is added to every cut, or any small island would be the perfect one.
        costs = np.where(
            np.minimum(volume, rest) < smallest, NO_CUT, (crossing / 2 + degrees.mean()) * (1 / volume + 1 / rest)
        )
        if costs.min() < best:
            best, side = float(costs.min()), nodes[order[: costs.argmin() + 1]]
    return best, side
