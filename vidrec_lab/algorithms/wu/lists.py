"""The condensed, weighted and partitioned network, and the lists that it gives (Wu et al. 4)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.wu.cliques import ISOLATED
from vidrec_lab.algorithms.wu.weights import WEAKEST


def undirected(edges: Ints, weights: Floats, size: int) -> sparse.csr_array:
    """The symmetric matrix of these weighted edges, shape (size, size)."""
    one_way = sparse.csr_array((weights, (edges[:, 0], edges[:, 1])), shape=(size, size))
    return (one_way + one_way.T).tocsr()


@dataclass(frozen=True)
class Choices:
    """A ranker that takes the heaviest entries of a sparse matrix.

    A query's candidates are the row `lines[query]` of `weights`, by default its own row. With
    `popularity`, the chosen videos are then sorted by it, which Wu et al. call local ranking. So a
    list of 5 need not be the start of a list of 10.
    """

    weights: sparse.csr_array
    popularity: Floats | None = None
    lines: Ints | None = None
    notes: tuple[str, ...] = ()

    def placed(self, rows: Ints, size: int) -> "Choices":
        """The same ranker in a collection of `size` videos, in which its own lie at `rows`."""
        own, (count, _) = self.weights, self.weights.shape
        # One more line, which stays empty, serves the videos outside the network.
        parts = own.data, rows[own.indices], np.append(own.indptr, own.nnz)
        lines, popularity = np.full(size, count), None
        lines[rows] = np.arange(count) if self.lines is None else self.lines
        if self.popularity is not None:
            popularity = np.zeros(size)
            popularity[rows] = self.popularity
        return Choices(sparse.csr_array(parts, shape=(count + 1, size)), popularity, lines)

    def candidates(self, queries: Ints) -> sparse.csr_array:
        return self.weights[queries if self.lines is None else self.lines[queries]]

    def scores(self, queries: Ints) -> Floats:
        return np.asarray(self.candidates(queries).toarray())

    def heaviest(self, queries: Ints, k: int) -> tuple[Ints, Ints, Floats]:
        """The query's number, the video and the weight of each query's k heaviest entries."""
        found = self.candidates(queries).tocoo()
        order = np.lexsort((found.col, -found.data, found.row))
        order = order[_places(found.row[order]) < k]
        return found.row[order], found.col[order], found.data[order]

    def top(self, queries: Ints, k: int) -> tuple[Ints, Floats]:
        line, video, score = self.heaviest(queries, k)
        if self.popularity is not None:
            score = self.popularity[video]
            order = np.lexsort((video, -score, line))
            video, score = video[order], np.maximum(score[order], WEAKEST)
        rows, scores = np.full((len(queries), k), -1, np.int64), np.zeros((len(queries), k))
        cells = line, _places(line)
        rows[cells], scores[cells] = video, score
        return rows, scores


def _places(lines: Ints) -> Ints:
    """Number the entries of each line from 0, given the sorted line of every entry."""
    return np.arange(len(lines)) - np.searchsorted(lines, lines)


@dataclass(frozen=True)
class Network:
    """The graph G of Wu et al., and the two kinds of list that it gives (section 4).

    Attributes:
        weights: WE of Eq. 3, shape (videos, videos).
        nodes: WN of Eq. 2, shape (videos,).
        cliques: Each video's clique, or -1 for a video without an edge, shape (videos,).
        counted_by: The rules that gave the number of cliques, unless the user gave it.

    Example:
        >>> path = undirected(np.array([[0, 1], [1, 2], [2, 3]]), np.ones(3), size=4)
        >>> network = Network(path, nodes=np.arange(4) / 4, cliques=np.array([0, 0, 1, 1]))
        >>> network.relevant().top(np.array([1]), 2)[0]  # video 2 is in another clique
        array([[ 0, -1]])
        >>> network.exploratory().top(np.array([1]), 2)[0]  # video 3 represents that clique
        array([[ 3, -1]])
    """

    weights: sparse.csr_array
    nodes: Floats
    cliques: Ints
    counted_by: str = ""

    @property
    def k(self) -> int:
        return int(self.cliques.max()) + 1

    @property
    def degrees(self) -> Ints:
        return np.diff(self.weights.indptr)

    def _popularity(self, local_ranking: bool) -> Floats | None:
        return self.nodes if local_ranking and np.ptp(self.nodes) else None

    def relevant(self, within_clique: bool = True, local_ranking: bool = True) -> Choices:
        """Rank each video's neighbours in its own clique by WE."""
        edges = self.weights.tocoo()
        kept = (self.cliques[edges.row] == self.cliques[edges.col]) | (not within_clique)
        entries = edges.data[kept], (edges.row[kept], edges.col[kept])
        return Choices(sparse.csr_array(entries, edges.shape), self._popularity(local_ranking))

    def representatives(self) -> Ints:
        """Each clique's video of the highest WN; among equals, the best linked."""
        order = np.lexsort((-self.weights.sum(axis=1), -self.nodes, self.cliques))
        order = order[self.cliques[order] != ISOLATED]
        return order[np.searchsorted(self.cliques[order], np.arange(self.k))]

    def exploratory(self, local_ranking: bool = True) -> Choices:
        """Rank the representatives of adjacent cliques by the summed WE of the edges to them."""
        edges = self.weights.tocoo()
        ours, theirs = self.cliques[edges.row], self.cliques[edges.col]
        across = ours != theirs
        entries = edges.data[across], (ours[across], self.representatives()[theirs[across]])
        # The last line stays empty, for the isolated videos.
        between = sparse.csr_array(entries, shape=(self.k + 1, len(self.nodes)))
        lines = np.where(self.cliques == ISOLATED, self.k, self.cliques)
        return Choices(between, self._popularity(local_ranking), lines)
