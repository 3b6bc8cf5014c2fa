"""Cutting the graph into cliques by the normalised cut (Wu et al. 3.1, after Shi and Malik)."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from sklearn.cluster import KMeans

from vidrec_lab.algorithms.arrays import Floats, Ints, shares_by_size, times

EXACT, PIECE = 3000, 500  # videos; a graph of over EXACT is cut into pieces of at most PIECE
AT_ONCE, STEPS = 32, 30  # the eigenvectors that a large graph gets, and the steps to find them
CLEAR_JUMP, LEAKY = 0.25, 0.5  # eigenvalues; one is about the share of links that leave a clique


def eigenvectors(
    weights: sparse.csr_array, k: int, seed: int | None = None
) -> tuple[Floats, Floats]:
    """Solve the eigenproblem of the normalised cut (Wu et al., Eq. 4 and 5).

        L y = lambda D y,  where D = diag(row sums of W) and L = D - W

    Args:
        weights: W, the symmetric matrix of edge weights, shape (videos, videos).
        k: How many solutions to return.
        seed: If given, they are estimated from a random start, in time linear in the edges.

    Returns:
        The k smallest lambda, shape (k,), and their y as columns, shape (videos, k).

    Example:
        >>> path = sparse.csr_array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
        >>> abs(eigenvectors(path, k=3)[0]).round(6)
        array([0., 1., 2.])
    """
    root = np.sqrt(weights.sum(axis=1))
    # A piece of a larger cut may hold a video whose links all lead to other pieces.
    scale = sparse.diags_array(1 / np.where(root > 0, root, 1))
    # This symmetric matrix has the eigenvalues 1 - lambda of Eq. 5's transition matrix.
    symmetric = (scale @ weights @ scale).tocsr()
    if seed is None:
        values, vectors = linalg.eigh(symmetric.toarray(), driver="evd")
    else:
        # Repeated steps along the edges leave only the leading eigenvectors in random ones.
        symmetric = symmetric.astype(np.float32)
        basis = np.random.default_rng(seed).standard_normal((len(root), k), np.float32)
        for step in range(1, STEPS + 1):
            basis += times(symmetric, basis)
            if step % 10 == 0:
                basis = np.ascontiguousarray(linalg.qr(basis, mode="economic")[0])
        values, mixes = linalg.eigh(basis.T @ (symmetric @ basis))
        vectors = basis @ mixes
    largest = np.argsort(-values, kind="stable")[:k]
    return 1 - values[largest], scale @ vectors[:, largest]


def normalised_cut(weights: sparse.csr_array, k: int, seed: int = 0, starts: int = 10) -> Ints:
    """Cut a connected graph into k parts, by k-means on k eigenvectors of Eq. 4 (Wu et al. 3.1).

    Returns:
        The number of each video's part, shape (videos,), from the best of k-means' `starts`.

    Example:
        >>> two_pairs = sparse.csr_array([[0.0, 9, 0, 0], [9, 0, 1, 0], [0, 1, 0, 9], [0, 0, 9, 0]])
        >>> parts = normalised_cut(two_pairs, k=2)
        >>> (parts == parts[0]).tolist()
        [True, True, False, False]
    """
    points = eigenvectors(weights, k)[1]
    return np.asarray(KMeans(k, n_init=starts, random_state=seed % 2**32).fit_predict(points))


def cut_in_stages(weights: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """Approximate `normalised_cut` on a graph that is far larger than the paper's.

    A few estimated eigenvectors cut it into pieces, which share k by their size and are cut again.
    """
    if (size := weights.shape[0]) <= PIECE:
        return normalised_cut(weights, k, seed, starts=1)
    count = k if k <= AT_ONCE else min(AT_ONCE, 1 + 2 * size // PIECE)
    points = eigenvectors(weights, count, seed)[1]
    # Unit length gives pieces of like size. Without it, each stage only peels off the fringe.
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    means = KMeans(count, n_init=1, max_iter=20, random_state=seed % 2**32)
    pieces = _groups(means.fit_predict(points))
    ks = shares_by_size(k, np.array([len(piece) for piece in pieces]))
    return _cut_each(weights, pieces, ks, partial(cut_in_stages, seed=seed))


def components(weights: sparse.csr_array) -> list[Ints]:
    """The rows of each connected component of two videos or more."""
    labels = csgraph.connected_components(weights, directed=False)[1]
    return [component for component in _groups(labels) if len(component) > 1]


def partition(weights: sparse.csr_array, ks: list[int], seed: int = 0) -> Ints:
    """Cut each of the graph's `components` into its own number of cliques, given in `ks`.

    Returns:
        Each video's clique, numbered from the largest, or -1 without an edge, shape (videos,).
    """

    def cut(graph: sparse.csr_array, k: int) -> Ints:
        return (normalised_cut if graph.shape[0] <= EXACT else cut_in_stages)(graph, k, seed)

    cliques = _cut_each(weights, components(weights), ks, cut)
    _rejoin_strays(weights, cliques)
    found = sorted(_groups(cliques), key=lambda members: (-len(members), members[0]))
    for number, members in enumerate([members for members in found if cliques[members[0]] >= 0]):
        cliques[members] = number
    return cliques


def largest_gap(weights: sparse.csr_array, seed: int = 0) -> int:
    """The K, up to 32, after which the eigenvalues of Eq. 4 make their largest jump."""
    size = weights.shape[0]
    values, _ = eigenvectors(weights, min(AT_ONCE + 1, size), None if size <= EXACT else seed)
    return int(np.argmax(np.diff(np.minimum(values, 1)).round(9))) + 1


def eigengap(weights: sparse.csr_array, seed: int = 0) -> int | None:
    """The K after which the eigenvalues of Eq. 4 make a clear jump, if they do.

    All edges count alike here, since a few heavy ones can make a small clique look like two.
    """
    size = weights.shape[0]
    count, start = (size, None) if size <= EXACT else (AT_ONCE + 1, seed)
    # Above 1 they tell of parts that link outwards, such as a star's leaves, and not of cliques.
    values = np.minimum(eigenvectors(weights.sign(), count, start)[0], 1)
    jumps = np.diff(values)[values[:-1].round(9) < LEAKY].round(9)
    return int(np.argmax(jumps)) + 1 if jumps.max() >= CLEAR_JUMP else None


def _groups(labels: Ints) -> list[Ints]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _cut_each(
    weights: sparse.csr_array, pieces: list[Ints], ks: list[int], cut: Callable[..., Ints]
) -> Ints:
    parts, used = np.full(weights.shape[0], -1), 0
    for piece, k in zip(pieces, ks, strict=True):
        own = cut(weights[piece][:, piece], k) if 1 < k < len(piece) else np.arange(len(piece)) % k
        parts[piece], used = used + own, used + k
    return parts


def _rejoin_strays(weights: sparse.csr_array, cliques: Ints) -> None:
    """Move a video with no neighbour in its clique to that of its strongest neighbour."""
    edges = weights.tocoo()
    at_home = np.bincount(edges.row, cliques[edges.row] == cliques[edges.col], len(cliques))
    for stray in np.flatnonzero((at_home == 0) & (cliques >= 0)):
        own = slice(weights.indptr[stray], weights.indptr[stray + 1])
        theirs = cliques[weights.indices[own]]
        if cliques[stray] not in theirs:
            cliques[stray] = theirs[np.argmax(weights.data[own])]
