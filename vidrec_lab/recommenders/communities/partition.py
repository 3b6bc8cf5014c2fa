"""Ways to divide users into k sub-communities, by name or as a function of your own."""

import hashlib
from collections.abc import Callable

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.zhou.communities import figure3, figure3_literal
from vidrec_lab.algorithms.zhou.labels import Cut, of_present_users
from vidrec_lab.recommenders.communities.louvain import louvain
from vidrec_lab.recommenders.communities.spectral import spectral
from vidrec_lab.support.cache import cached
from vidrec_lab.support.errors import InputError

__all__ = ["PARTITIONERS", "figure3", "figure3_literal", "partition", "stored_partition"]


def random_buckets(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """The control: k parts of equal size that ignore the graph."""
    rng = np.random.default_rng(seed)
    return of_present_users(lambda present, k: rng.permutation(present.shape[1]) % k, incidence, k)


PARTITIONERS: dict[str, Callable[[sparse.csr_array, int, int], Ints]] = {
    "figure3": lambda incidence, k, _seed: figure3(incidence, k),
    "spectral": spectral,
    "louvain": louvain,
    "random": random_buckets,
}


def partition(
    incidence: sparse.csr_array, k: int, partitioner: str | Cut = "figure3", seed: int = 0
) -> Ints:
    """Divide the users into k sub-communities.

    Args:
        incidence: Shape (videos, users), 1 where the user is on the video.
        partitioner: A name in `PARTITIONERS`, or your own function of (incidence, k) that returns
            a whole number for each user. A negative one leaves the user out.
        seed: For the named partitioners that draw at random.

    Returns:
        Each user's part, shape (users,). Parts are numbered in the order of their first members,
        and a user who is on no video gets -1.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> partition(paper_example(), k=2, partitioner="spectral").tolist()
    [0, 0, 1, 1, 1]
    """
    if not callable(partitioner):
        if partitioner not in PARTITIONERS:
            names = ", ".join(PARTITIONERS)
            raise InputError(f"unknown partitioner {partitioner!r}; choose from {names}")
        return PARTITIONERS[partitioner](incidence, k, seed)

    def checked(present: sparse.csr_array, k: int) -> Ints:
        labels = np.asarray(partitioner(present.copy(), k))
        if labels.shape != present.shape[1:] or labels.dtype.kind not in "iub":
            raise InputError(
                f"a partitioner must return a whole number for each of {present.shape[1]:,} "
                f"users, not {labels.dtype} values of shape {labels.shape}"
            )
        if (labels < 0).all():
            raise InputError("the partitioner left out every user")
        return labels

    return of_present_users(checked, incidence, k)


def stored_partition(
    incidence: sparse.csr_array, k: int, partitioner: str | Cut = "figure3", seed: int = 0
) -> Ints:
    """`partition`, kept on disk under a digest of the matrix and of the partitioners' code.

    Your own function runs every time, since it may depend on data that the kit cannot see.
    """
    if callable(partitioner):
        return partition(incidence, k, partitioner, seed)
    # Videos without users play no part, so a sample of all the others shares the whole's entry.
    cells = np.concatenate([incidence.shape[1:], np.unique(incidence.indptr), incidence.indices])
    key = [hashlib.sha256(cells.astype(np.int64).tobytes()).hexdigest(), partitioner, int(k), seed]
    stored = cached("parts", key, lambda: {"labels": partition(incidence, k, partitioner, seed)})
    return stored["labels"]
