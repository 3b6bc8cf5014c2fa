"""A partition of users is an array of labels: a part from 0 up for each, or UNSEEN."""

from collections.abc import Callable
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.arrays import Ints
from vidrec_lab.errors import InputError, Unsupported
from vidrec_lab.social.graph import components

UNSEEN = -1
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


def of_largest_component(cut: Cut, incidence: sparse.csr_array, k: int) -> Ints:
    """`cut` applied to the largest component. Any other components make up one of the k parts.

    Where the largest component is too small to fill the other parts, all users are cut together.
    """

    def with_rest_pooled(present: sparse.csr_array, k: int) -> Ints:
        roots = components(present)
        inside = roots == np.bincount(roots).argmax()
        labels = np.zeros(len(roots), dtype=np.int64)
        if k == 1:
            return labels
        if inside.all() or inside.sum() < k - 1:
            return cut(present, k)
        labels[inside] = 1 + cut(present[:, inside], k - 1)
        return labels

    return of_present_users(with_rest_pooled, incidence, k)
