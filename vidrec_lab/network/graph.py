"""The condensed, weighted and partitioned network, and the lists that it gives (Wu et al. 4)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.network.partition import ISOLATED
from vidrec_lab.network.weights import WEAKEST


def undirected(edges: Ints, weights: Floats, size: int) -> sparse.csr_array:
    """The symmetric matrix of these edges."""
    one_way = sparse.csr_array((weights, (edges[:, 0], edges[:, 1])), shape=(size, size))
    return (one_way + one_way.T).tocsr()


@dataclass(frozen=True)
class Choices:
    """A ranker that takes the heaviest entries of a sparse matrix.

    A query reads the line `lines[query]`, by default its own. With `popularity`, each list is then
    put in that order (the paper's local ranking), so a short list need not begin a longer one.
    """

    weights: sparse.csr_array
    popularity: Floats | None = None
    lines: Ints | None = None
    notes: tuple[str, ...] = ()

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
    return np.arange(len(lines)) - np.searchsorted(lines, lines)


@dataclass(frozen=True)
class Network:
    """The paper's G: edge weights WE, node weights WN, and each video's clique."""

    weights: sparse.csr_array
    nodes: Floats
    cliques: Ints
    counted_by: str = ""  # the rules that gave K, unless it was given

    @property
    def k(self) -> int:
        return int(self.cliques.max()) + 1

    @property
    def degrees(self) -> Ints:
        return np.diff(self.weights.indptr)

    def _popularity(self, local_ranking: bool) -> Floats | None:
        return self.nodes if local_ranking and np.ptp(self.nodes) else None

    def relevant(self, within_clique: bool = True, local_ranking: bool = True) -> Choices:
        """A video's neighbours in its own clique, by WE."""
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
        """The representatives of the cliques next to a video's own, by the summed WE between."""
        edges = self.weights.tocoo()
        ours, theirs = self.cliques[edges.row], self.cliques[edges.col]
        across = ours != theirs
        entries = edges.data[across], (ours[across], self.representatives()[theirs[across]])
        # The last line stays empty, for the isolated videos.
        between = sparse.csr_array(entries, shape=(self.k + 1, len(self.nodes)))
        lines = np.where(self.cliques == ISOLATED, self.k, self.cliques)
        return Choices(between, self._popularity(local_ranking), lines)
