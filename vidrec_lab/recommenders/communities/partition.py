"""Ways to divide users into k sub-communities, by name or as a function of your own."""

import hashlib
import warnings
from functools import partial
from numbers import Integral

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints, shares_by_size
from vidrec_lab.algorithms.zhou import communities
from vidrec_lab.algorithms.zhou.communities import UNSEEN, renumbered
from vidrec_lab.algorithms.zhou.updates import Cut
from vidrec_lab.fast.linkage import components, digests, single_linkage
from vidrec_lab.fast.tested import stands_in
from vidrec_lab.recommenders.communities.louvain import louvain
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError, Unsupported
from vidrec_lab.support.stages import Stage, name_of

PARTITIONERS = ("figure3", "spectral", "louvain", "random")
_LARGE = 0.25  # of the mean part's size
_DENSE_VIDEOS, _KMEANS_USERS = 500, 50_000


def papers_cut() -> Cut:
    """Figure 3 of Zhou et al., in its fast form unless the readable one was edited."""
    extract = communities.extract_subcommunities
    if stands_in(extract, "zhou.communities.extract_subcommunities@8630fc28239c"):
        return single_linkage
    return lambda incidence, k: extract(communities.interest_graph(incidence), k)


def spectral(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """The paper's baseline: k-means on the unit-length rows of the graph's k leading eigenvectors.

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


def _seeded(name: str, seed: int, incidence: sparse.csr_array, k: int) -> Ints:
    """Users are taken in an order that their videos decide, so that of the input plays no part."""
    incidence = incidence[np.diff(incidence.indptr) > 0]
    order, labels = np.argsort(digests(incidence)), np.empty(incidence.shape[1], np.int64)
    if name == "random":
        labels[order] = np.random.default_rng(seed).permutation(len(order)) % k
    else:
        cut = partial(spectral if name == "spectral" else louvain, seed=seed)
        labels[order] = _of_large_components(cut, incidence.tocsc()[:, order].tocsr(), k)
    return labels


def _of_large_components(cut: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    """`cut` applied to each large component, which share k by size. The rest make up one part.

    Where the large components are too small to fill the other parts, all users are cut together.
    """
    roots = components(incidence)
    labels, sizes = np.zeros(len(roots), dtype=np.int64), np.bincount(roots)
    if k == 1:
        return labels
    count = max(1, np.count_nonzero(sizes >= _LARGE * len(roots) / k))
    large, used = np.argsort(-sizes, kind="stable")[: min(count, k)], 0
    if sizes[large].sum() < len(roots):
        large, used = large[: k - 1], 1
    if sizes[large].sum() < k - used or sizes.max() == len(roots):
        return cut(incidence, k)
    for root, share in zip(large, shares_by_size(k - used, sizes[large]), strict=True):
        inside = roots == root
        labels[inside] = used + (cut(incidence[:, inside], share) if share > 1 else 0)
        used += share
    return labels


def _checked(partitioner: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    labels = np.asarray(partitioner(incidence.copy(), k))
    if labels.shape != incidence.shape[1:] or labels.dtype.kind not in "iub" or labels.max() < 0:
        raise InputError(
            f"partitioner={name_of(partitioner)} must give a whole number for each of "
            f"{incidence.shape[1]:,} users, not all negative; it gave {labels!r:.80}"
        )
    return labels


def partition(
    incidence: sparse.csr_array, k: int, partitioner: Stage = "figure3", seed: int = 0
) -> Ints:
    """Divide the users of a matrix of videos by users into k parts. `SAR` explains the settings.

    Returns:
        Each user's part, shape (users,). Parts are numbered in the order of their first members,
        and a user who is on no video gets -1.

    >>> partition(communities.paper_example(), k=2, partitioner="spectral").tolist()
    [0, 0, 1, 1, 1]
    """
    present = np.bincount(incidence.indices, minlength=incidence.shape[1]) > 0
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number of 1 or more, not {k}")
    if k > present.sum():
        raise Unsupported(f"k={k} is above the number of users, {present.sum():,}; lower it")
    cut: Cut
    if callable(partitioner):
        cut = partial(_checked, partitioner)
    elif partitioner in PARTITIONERS:
        cut = papers_cut() if partitioner == "figure3" else partial(_seeded, partitioner, seed)
    else:
        names = ", ".join(PARTITIONERS)
        raise InputError(f"unknown partitioner {partitioner!r}; choose from {names}")
    labels = np.full(len(present), UNSEEN)
    labels[present] = cut(incidence if present.all() else incidence[:, present], k)
    return renumbered(labels)


def stored_partition(
    incidence: sparse.csr_array, k: int, partitioner: Stage = "figure3", seed: int = 0
) -> Ints:
    """`partition`, kept on disk. Your own function runs every time."""
    # Videos without users play no part, so a sample of all the others shares the whole's entry.
    cells = np.concatenate([incidence.shape[1:], np.unique(incidence.indptr), incidence.indices])
    digest = hashlib.sha256(cells.astype(np.int64).tobytes()).hexdigest()
    key = None if callable(partitioner) else [digest, partitioner, int(k), seed]
    stored = cached("parts", key, lambda: {"labels": partition(incidence, k, partitioner, seed)})
    return stored["labels"]
