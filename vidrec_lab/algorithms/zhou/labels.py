"""A partition of users is an array of labels: a part from 0 up for each, or UNSEEN."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints, shares_by_size
from vidrec_lab.algorithms.zhou.user_graph import components
from vidrec_lab.support.errors import InputError, Unsupported

UNSEEN = -1
_LARGE = 0.25  # of the mean part's size
Cut = Callable[[sparse.csr_array, int], Ints]


def check_k(k: int, users: int) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number of 1 or more, not {k}")
    if k > users:
        raise Unsupported(f"k={k} is above the number of users, {users:,}; choose a lower k")


def renumbered(labels: Ints) -> Ints:
    """The same parts, numbered from 0 in the order of their smallest members."""
    numbers = np.full(len(labels), UNSEEN, dtype=np.int32)
    numbers[labels >= 0] = pd.factorize(labels[labels >= 0])[0]
    return numbers


def part_sizes(labels: Ints) -> Ints:
    return np.bincount(labels[labels >= 0])


def pooled(labels: Ints, k: int) -> Ints:
    """At most k parts: the k - 1 largest, and all the others as one."""
    order = np.argsort(-part_sizes(labels), kind="stable")
    return renumbered(np.where(np.isin(labels, order[k:]), order[:k][-1], labels))


def membership(labels: Ints, parts: int | None = None) -> sparse.csr_array:
    """Users by parts, 1 where the user belongs; an unseen user's row is empty."""
    known = np.flatnonzero(labels >= 0).astype(np.int32)
    shape = (len(labels), int(labels.max(initial=0)) + 1 if parts is None else parts)
    cells = known, labels[known].astype(np.int32)
    return sparse.csr_array((np.ones(len(known), np.int32), cells), shape=shape)


def of_present_users(cut: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    """`cut` applied to the users who are on some video. The others are UNSEEN."""
    present = np.zeros(incidence.shape[1], dtype=bool)
    present[incidence.indices] = True
    check_k(k, int(present.sum()))
    labels = np.full(len(present), UNSEEN)
    labels[present] = cut(incidence if present.all() else incidence[:, present], k)
    return renumbered(labels)


def of_large_components(cut: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    """`cut` applied to each large component, which share k by size. The rest make up one part.

    Where the large components are too small to fill the other parts, all users are cut together.
    """

    def with_rest_pooled(present: sparse.csr_array, k: int) -> Ints:
        roots = components(present)
        labels, sizes = np.zeros(len(roots), dtype=np.int64), np.bincount(roots)
        if k == 1:
            return labels
        count = max(1, np.count_nonzero(sizes >= _LARGE * len(roots) / k))
        large, used = np.argsort(-sizes, kind="stable")[: min(count, k)], 0
        if sizes[large].sum() < len(roots):
            large, used = large[: k - 1], 1
        if sizes[large].sum() < k - used or sizes.max() == len(roots):
            return cut(present, k)
        for root, share in zip(large, shares_by_size(k - used, sizes[large]), strict=True):
            inside = roots == root
            labels[inside] = used + (cut(present[:, inside], share) if share > 1 else 0)
            used += share
        return labels

    return of_present_users(with_rest_pooled, incidence, k)
