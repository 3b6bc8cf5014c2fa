"""Ways to divide users into k sub-communities, by name or as a function of your own."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Ints
from vidrec_lab.errors import InputError
from vidrec_lab.social.labels import Cut, of_present_users
from vidrec_lab.social.linkage import figure3, figure3_literal
from vidrec_lab.social.louvain import louvain
from vidrec_lab.social.spectral import spectral

__all__ = ["PARTITIONERS", "figure3", "figure3_literal", "partition"]

VERSION = 2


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
    """Each user's part, numbered by smallest member; -1 for a user who is on no video.

    Your own `partitioner(incidence, k)` gets videos by users, and returns a whole number for each
    user. A negative one leaves the user out.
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
