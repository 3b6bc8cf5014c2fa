"""Relevant and exploratory lists (Wu et al. 4).

Both kinds take their `heaviest` candidates, and are then shown in the order of WN, which the paper
calls local ranking. So a list of 5 need not be the start of a list of 10.

Throughout, `weights` is WE of Eq. 3, shape (videos, videos); `nodes` is WN of Eq. 2, shape
(videos,); and `cliques` is each video's clique, or -1 for a video without an edge, shape (videos,).
"""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints


def relevant(weights: sparse.csr_array, cliques: Ints, queries: Ints) -> sparse.csr_array:
    """The candidates for a relevant list: the query's neighbours in its own clique.

    Returns:
        The WE of the edge to each, shape (queries, videos).

    Example:
        >>> path = sparse.csr_array([[0.0, 3, 0, 0], [3, 0, 1, 0], [0, 1, 0, 2], [0, 0, 2, 0]])
        >>> relevant(path, cliques=np.array([0, 0, 1, 1]), queries=np.array([1])).toarray()
        array([[3., 0., 0., 0.]])
    """
    edges = weights[queries].tocoo()
    inside = cliques[queries[edges.row]] == cliques[edges.col]
    entries = edges.data[inside], (edges.row[inside], edges.col[inside])
    return sparse.csr_array(entries, shape=edges.shape)


def representatives(weights: sparse.csr_array, nodes: Floats, cliques: Ints) -> Ints:
    """Each clique's video of the highest WN, and among equals the best linked, shape (cliques,)."""
    order = np.lexsort((-weights.sum(axis=1), -nodes, cliques))
    return order[np.searchsorted(cliques[order], np.arange(cliques.max() + 1))]


def exploratory(weights: sparse.csr_array, nodes: Floats, cliques: Ints) -> sparse.csr_array:
    """The candidates for each clique's exploratory list: adjacent cliques' representatives.

    Returns:
        The graph GC: the summed WE of the edges between the two cliques, shape (cliques + 1,
        videos). The last row is empty, and serves the clique -1.

    Example:
        >>> path = sparse.csr_array([[0.0, 3, 0, 0], [3, 0, 1, 0], [0, 1, 0, 2], [0, 0, 2, 0]])
        >>> exploratory(path, nodes=np.arange(4) / 4, cliques=np.array([0, 0, 1, 1])).toarray()[0]
        array([0., 0., 0., 1.])
    """
    edges, shown = weights.tocoo(), representatives(weights, nodes, cliques)
    ours, theirs = cliques[edges.row], cliques[edges.col]
    across = ours != theirs
    entries = edges.data[across], (ours[across], shown[theirs[across]])
    return sparse.csr_array(entries, shape=(len(shown) + 1, len(nodes)))


def heaviest(candidates: sparse.csr_array, length: int) -> tuple[Ints, Floats]:
    """The LEN heaviest candidates of each row. Ties go to the lower video.

    Returns:
        The videos and their weights, both of shape (rows, length), padded with -1 and 0.

    Example:
        >>> heaviest(sparse.csr_array([[0.0, 2, 5]]), length=3)[0]
        array([[ 2,  1, -1]])
    """
    found, shape = candidates.tocoo(), (candidates.shape[0], length)
    order = np.lexsort((found.col, -found.data, found.row))
    place = np.arange(len(order)) - candidates.indptr[found.row[order]]
    order, place = order[place < length], place[place < length]
    videos, weights = np.full(shape, -1, np.int64), np.zeros(shape)
    videos[found.row[order], place] = found.col[order]
    weights[found.row[order], place] = found.data[order]
    return videos, weights
