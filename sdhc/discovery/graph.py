"""Cuts one (target, nuisance) cell at the narrowest necks of its neighbourhood graph.

The graph joins a few hundred anchors, not the rows, so the cost is linear in the rows, and repeated rows do not
fall apart into islands. A sweep for the lowest normalised cut finds a mode of 5% where k-means would halve the rest.
"""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from sdhc.discovery.projection import compact, members, nearest, principal, sample, unit

DIMENSIONS = 32
ANCHORS = 350
ROWS_PER_ANCHOR = 4
LINKS = 4
GRAPH_ROWS = 8000
DRAWS = 3
SMALLEST_SHARE = 0.02
MIN_ANCHORS = 12
SMOOTHING_STEPS = 3
MAX_ALTERNATIVES = 8
NO_CUT = 1.0


def signed_root(x: np.ndarray) -> np.ndarray:
    """Square roots at unit length, so that which features are on matters more than how strongly."""
    return unit(np.copysign(np.sqrt(np.abs(x)), x))


class CellGraph:
    """A cell's rows, after `signed_root`, cut into 1, 2, 3, ... up to `most` pieces, the cheapest cut first.

    Any `hidden_features` of the rows count as much as their own in saying which are neighbours, and in nothing else.
    """

    def __init__(
        self, x: np.ndarray, most: int, rng: np.random.Generator, hidden_features: np.ndarray | None = None
    ) -> None:
        self.x = x
        self.rng = rng
        self.links = _links(
            unit(principal(x, DIMENSIONS, rng) if hidden_features is None else _joined(x, hidden_features, rng)), rng
        )
        self.graph = (self.links.T @ self.links).tocsr()
        self.graph.setdiag(0)
        self.pieces = [np.zeros(self.graph.shape[0], int)]
        self.costs: list[float] = []
        """The normalised cut that made each further piece: near 0 between modes."""
        self._known: dict[bytes, list[tuple[float, np.ndarray]]] = {}
        while len(self.pieces) < most and (options := self._options(self.pieces[-1], [])):
            cost, pieces = min(options, key=lambda option: option[0])
            self.costs.append(cost)
            self.pieces.append(pieces)

    def into(self, count: int) -> np.ndarray:
        """Each row's piece."""
        return self._labels(self.pieces[min(count, len(self.pieces)) - 1])

    def alternatives(self, count: int, directions: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """Other ways to make the last of `count` pieces, with their costs. Cuts across `directions` are among them."""
        scores = self.links.T @ (self.x @ directions.T) / (self.links.sum(0)[:, None] + 1e-9)
        for _ in range(SMOOTHING_STEPS):
            scores = self.graph @ scores / (self.graph.sum(1)[:, None] + 1e-9)
        options = sorted(self._options(self.pieces[count - 2], list(scores.T)), key=lambda option: option[0])
        return [(cost, self._labels(pieces)) for cost, pieces in options[:MAX_ALTERNATIVES]]

    def centres(self, labels: np.ndarray) -> np.ndarray:
        owned = (labels == np.arange(labels.max() + 1)[:, None]).astype(self.x.dtype)
        return owned @ self.x / owned.sum(1, keepdims=True)

    def _labels(self, pieces: np.ndarray) -> np.ndarray:
        return compact((self.links @ np.eye(pieces.max() + 1)[pieces]).argmax(1))

    def _options(self, pieces: np.ndarray, scores: list[np.ndarray]) -> list[tuple[float, np.ndarray]]:
        """Ways to cut one piece in two: along each of its leading eigenvectors, and along the given scores."""
        options = []
        smallest = SMALLEST_SHARE * self.graph.sum()
        for nodes in members(pieces):
            if len(nodes) >= MIN_ANCHORS:
                graph = self.graph[nodes][:, nodes].tocoo()
                if nodes.tobytes() not in self._known:
                    self._known[nodes.tobytes()] = [
                        _sweep(graph, one, smallest) for one in _eigenvectors(graph, self.rng)
                    ]
                for cost, side in [
                    *self._known[nodes.tobytes()],
                    *(_sweep(graph, one[nodes], smallest) for one in scores),
                ]:
                    if cost < NO_CUT:
                        options.append((cost, pieces.copy()))
                        options[-1][1][nodes[side]] = pieces.max() + 1
        return options


def _joined(x: np.ndarray, hidden_features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Both kinds of features, half whitened, since the noise of a single read has the strongest directions."""
    y = principal(np.hstack([x, signed_root(hidden_features)]), 2 * DIMENSIONS, rng)
    return y / np.sqrt(y.std(0) + 1e-9)


def _links(z: np.ndarray, rng: np.random.Generator) -> scipy.sparse.csr_array:
    """Each row's nearest anchors in each draw, shape (rows, anchors)."""
    fitted = z[sample(len(z), GRAPH_ROWS, rng)]
    count = min(ANCHORS, max(len(z) // ROWS_PER_ANCHOR, 1))
    links = min(LINKS, count)
    columns = []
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


def _eigenvectors(graph: scipy.sparse.coo_array, rng: np.random.Generator) -> np.ndarray:
    root = scipy.sparse.diags_array((graph.sum(1) + 1e-9) ** -0.5)
    start = rng.random(graph.shape[0])
    return (root @ scipy.sparse.linalg.eigsh(root @ graph @ root, 6, which="LA", tol=1e-3, v0=start)[1]).T


def _sweep(graph: scipy.sparse.coo_array, scores: np.ndarray, smallest: float) -> tuple[float, np.ndarray]:
    """The lowest normalised cut that a threshold on the scores can make, and the anchors below it."""
    order = scores.argsort()
    degrees = graph.sum(1)
    row, column = (order.argsort()[ends] for ends in graph.coords)
    crossing = np.bincount(row, np.where(row < column, graph.data, -graph.data), len(order)).cumsum()
    volume = degrees[order].cumsum() + 1e-9
    rest = volume[-1] - volume + 1e-9
    # One anchor's worth of edges is added to every cut, or any small island would be the perfect one.
    costs = np.where(
        np.minimum(volume, rest) <= smallest, NO_CUT, (crossing + degrees.mean()) * (1 / volume + 1 / rest)
    )
    return float(costs.min()), order[: costs.argmin() + 1]
