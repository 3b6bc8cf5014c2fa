"""Normalised spectral clustering of the user graph: the paper's baseline for Figure 3."""

import warnings

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints

_DENSE_VIDEOS = 500
_KMEANS_USERS = 50_000


def spectral(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """k-means on the unit-length rows of the graph's k leading eigenvectors.

    Users with the same videos stay together, so there can be fewer than k parts.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize
    from threadpoolctl import threadpool_limits

    # Threads would add in another order on another machine, and move users on a boundary.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct users than k
        points = normalize(embedding(incidence, k, seed), copy=False)
        sample = np.random.default_rng(seed).permutation(len(points))[: max(_KMEANS_USERS, k)]
        means = KMeans(k, n_init=1, random_state=seed % 2**32).fit(points[sample])
        return np.asarray(means.predict(points))


def embedding(incidence: sparse.csr_array, k: int, seed: int = 0) -> Floats:
    """The leading eigenvectors of D^-1/2 W D^-1/2, where W = A'A is the graph with self-loops.

    With M = A D^-1/2 that matrix is M'M, so they follow from those of MM', videos by videos.
    """
    from scipy.sparse.linalg import aslinearoperator, eigsh

    degrees = incidence.T @ np.diff(incidence.indptr).astype(float)
    scaled = (incidence @ sparse.diags_array(degrees**-0.5)).tocsr()
    scaled = scaled[np.diff(scaled.indptr) > 0]
    if scaled.shape[0] <= max(_DENSE_VIDEOS, 2 * k):
        values, vectors = np.linalg.eigh((scaled @ scaled.T).toarray())
    else:
        start = np.random.default_rng(seed).random(scaled.shape[0])
        gram = aslinearoperator(scaled) @ aslinearoperator(scaled.T)
        values, vectors = eigsh(gram, k, which="LA", v0=start, tol=1e-6)
    leading = np.argsort(-values)[:k]
    leading = leading[values[leading] > 1e-9]
    basis = (vectors[:, leading] / np.sqrt(values[leading])).astype(np.float32)
    return np.asarray(scaled.T.astype(np.float32) @ basis)
