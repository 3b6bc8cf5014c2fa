"""A spectral embedding of a graph of videos, for CSF+."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats

MOST_DIMENSIONS = 256


def spectral_embedding(graph: sparse.csr_array, dimensions: int, seed: int = 0) -> Floats:
    """The leading eigenvectors of the normalised graph, as columns; zeros for a lone video."""
    from sklearn.utils.extmath import randomized_svd

    weights = graph + graph.T
    degrees = np.asarray(weights.sum(axis=1)).ravel()
    linked = degrees > 0
    scale = sparse.diags_array(linked / np.sqrt(np.where(linked, degrees, 1)))
    # A lazy walk has no negative eigenvalue, so its singular vectors come in the right order.
    walk = (scale @ weights @ scale + sparse.diags_array(linked.astype(float))) / 2
    vectors, _, _ = randomized_svd(
        walk.astype(np.float32), dimensions, n_iter=8, n_oversamples=16, random_state=seed
    )
    return np.asarray(vectors * linked[:, None])


def dimensions_for(videos: int, shares: Sequence[float]) -> list[int]:
    """As many dimensions as each share of the root of the number of videos, within limits.

    >>> dimensions_for(10_000, shares=(0.25, 0.5, 4))
    [25, 50, 256]
    """
    most = min(MOST_DIMENSIONS, videos)
    return [int(np.clip(share * np.sqrt(videos), 1, most)) for share in shares]


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1, in 32 bits. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def multiscale(vectors: Floats, sizes: Sequence[int]) -> Floats:
    """Rows whose dot product is the mean cosine over the first `size` dimensions, for each size."""
    return unit_rows(np.hstack([unit_rows(vectors[:, :size]) for size in sizes]))
