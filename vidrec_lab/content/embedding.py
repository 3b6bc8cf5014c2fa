"""A spectral embedding of a graph of videos, for CSF+."""

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats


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
        walk.astype(np.float32), dimensions, n_iter=20, n_oversamples=16, random_state=seed
    )
    return np.asarray(vectors * linked[:, None])


def multiscale(vectors: Floats, sizes: list[int]) -> Floats:
    """Rows whose dot product is the mean cosine over the first `size` dimensions, for each size."""
    parts = [vectors[:, :size] for size in sizes]
    units = [part / np.maximum(np.linalg.norm(part, axis=1, keepdims=True), 1e-9) for part in parts]
    return np.asarray(np.hstack(units) / np.sqrt(len(sizes)), np.float32)
