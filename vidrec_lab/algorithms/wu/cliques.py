"""Normalised-cut partitioning (Wu et al. 3.1, after Shi and Malik)."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import lobpcg
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from vidrec_lab.algorithms.arrays import Floats, Ints, shares_by_size

ISOLATED = -1
AT_ONCE = 32  # eigenvectors that the sparse solver is asked for
DENSE_IS_FASTER, DENSE_FITS = 800, 3000  # videos
ITERATIONS, STARTS = 60, 10
CLEAR_JUMP, LEAKY = 0.25, 0.5  # eigenvalues; one is about the share of links that leave a clique


def eigenvectors(weights: sparse.csr_array, k: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Solve the eigenproblem of the normalised cut (Wu et al., Eq. 4 and 5).

        L y = lambda D y,  where D = diag(row sums of W) and L = D - W

    Args:
        weights: W, the symmetric matrix of edge weights, shape (videos, videos).
        k: How many solutions to return.
        seed: The seed of the sparse solver, which large graphs use.

    Returns:
        The k smallest lambda, shape (k,), and their y as columns, shape (videos, k).

    Example:
        >>> path = sparse.csr_array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> abs(eigenvectors(path, k=3)[0]).round(6)
        array([0., 1., 2.])
    """
    size = weights.shape[0]
    root = np.sqrt(weights.sum(axis=1))
    # A piece of a larger cut may hold a video whose links all lead to other pieces.
    scale = sparse.diags_array(1 / np.where(root > 0, root, 1))
    # This symmetric matrix has the eigenvalues 1 - lambda of Eq. 5's transition matrix.
    symmetric = (scale @ weights @ scale).tocsr()
    if size <= DENSE_IS_FASTER or k > AT_ONCE + 1:
        values, vectors = linalg.eigh(symmetric.toarray(), driver="evd")
    else:
        start = np.random.default_rng(seed).normal(size=(size, k))
        start[:, 0] = root + 1e-9
        with warnings.catch_warnings():
            # Near-equal eigenvalues converge slowly, but any mix of their vectors cuts as well.
            warnings.simplefilter("ignore")
            values, vectors = lobpcg(symmetric, start, tol=1e-4, maxiter=ITERATIONS, largest=True)
    largest = np.argsort(-values, kind="stable")[:k]
    return 1 - values[largest], scale @ vectors[:, largest]


def eigengap(weights: sparse.csr_array, seed: int = 0) -> int:
    """The K, up to 32, after which the eigenvalues of Eq. 4 make their largest jump."""
    values, _ = eigenvectors(weights, min(AT_ONCE + 1, weights.shape[0]), seed)
    # Above 1 they tell of parts that link outwards, such as a star's leaves, and not of cliques.
    return int(np.argmax(np.diff(np.minimum(values, 1)).round(9))) + 1


def distinct_cliques(weights: sparse.csr_array, seed: int = 0) -> int | None:
    """The K after which the eigenvalues make a clear jump, if they do.

    All edges count alike here, since a few heavy ones can make a small clique look like two.
    """
    size = weights.shape[0]
    values, _ = eigenvectors(weights.sign(), size if size <= DENSE_FITS else AT_ONCE + 1, seed)
    jumps = np.diff(np.minimum(values, 1))[values[:-1].round(9) < LEAKY].round(9)
    return int(np.argmax(jumps)) + 1 if jumps.max() >= CLEAR_JUMP else None


def normalised_cut(weights: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """Cut a connected graph into k parts, by k-means on k eigenvectors of Eq. 4 (Wu et al. 3.1).

    A large graph with a large k is first cut into 32 pieces, which then share k by their size.

    Returns:
        The number of each video's part, shape (videos,).

    Example:
        >>> two_pairs = sparse.csr_array([[0.0, 9, 0, 0], [9, 0, 1, 0], [0, 1, 0, 9], [0, 0, 9, 0]])
        >>> parts = normalised_cut(two_pairs, k=2)
        >>> (parts == parts[0]).tolist()
        [True, True, False, False]
    """
    size = weights.shape[0]
    if k <= 1 or k >= size:
        return np.arange(size) if k > 1 else np.zeros(size, dtype=np.int64)
    if k <= AT_ONCE or size <= DENSE_FITS:
        return _k_means(eigenvectors(weights, k, seed)[1], k, seed)
    points = eigenvectors(weights, AT_ONCE, seed)[1]
    # Unit length gives pieces of like size. Without it, each stage only peels off the fringe.
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    pieces = groups(_k_means(points, AT_ONCE, seed))
    return _cut_each(weights, pieces, shares(k, pieces), seed)


def _k_means(points: Floats, k: int, seed: int) -> Ints:
    return np.asarray(KMeans(k, n_init=STARTS, random_state=seed % 2**32).fit_predict(points))


def groups(labels: Ints) -> list[Ints]:
    """For each distinct label, in ascending order, the positions that hold it."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def shares(k: int, pieces: list[Ints]) -> list[int]:
    """Divide k cliques among the pieces of a graph, in proportion to their sizes."""
    return shares_by_size(k, np.array([len(piece) for piece in pieces], dtype=np.int64))


def _cut_each(weights: sparse.csr_array, pieces: list[Ints], ks: list[int], seed: int) -> Ints:
    parts, used = np.full(weights.shape[0], ISOLATED), 0
    for piece, k in zip(pieces, ks, strict=True):
        parts[piece] = used + (normalised_cut(weights[piece][:, piece], k, seed) if k > 1 else 0)
        used += k
    return parts


def components(weights: sparse.csr_array) -> list[Ints]:
    """The connected components of two videos or more."""
    labels = csgraph.connected_components(weights, directed=False)[1]
    return [component for component in groups(labels) if len(component) > 1]


def partition(
    weights: sparse.csr_array, choose: Callable[[list[Ints]], list[int]], seed: int = 0
) -> Ints:
    """Each video's clique, numbered from the largest; ISOLATED for a video without an edge.

    `choose` gives a K for each connected component.
    """
    connected = components(weights)
    # A large graph becomes thousands of small problems, on which threads mostly wait.
    with threadpool_limits(1):
        cliques = _cut_each(weights, connected, choose(connected), seed)
    _rejoin_strays(weights, cliques)
    found = sorted(groups(cliques), key=lambda members: (-len(members), members[0]))
    for number, members in enumerate([m for m in found if cliques[m[0]] != ISOLATED]):
        cliques[members] = number
    return cliques


def _rejoin_strays(weights: sparse.csr_array, cliques: Ints) -> None:
    """Move a video with no neighbour in its clique to that of its strongest neighbour."""
    edges = weights.tocoo()
    at_home = np.bincount(edges.row, cliques[edges.row] == cliques[edges.col], len(cliques))
    for stray in np.flatnonzero((at_home == 0) & (cliques != ISOLATED)):
        own = slice(weights.indptr[stray], weights.indptr[stray + 1])
        theirs = cliques[weights.indices[own]]
        if cliques[stray] not in theirs:
            cliques[stray] = theirs[np.argmax(weights.data[own])]


def modularity(weights: sparse.csr_array, cliques: Ints) -> float:
    """The share of edge weight inside cliques, less the share that chance would put there."""
    edges, total = weights.tocoo(), weights.sum()
    if not total:
        return 0.0
    inside = edges.data[cliques[edges.row] == cliques[edges.col]].sum()
    volumes = np.bincount(cliques[edges.row], edges.data)
    return float(inside / total - ((volumes / total) ** 2).sum())
