"""The silhouette of a partition of users (Zhou et al. 4.2.2), without the table of distances.

A distance between two users depends only on how many videos each has and how many they share. So
users are sorted into kinds, by their number of videos and by which of the largest videos they are
on. Distances are summed kind by kind, and then corrected for the pairs who share any other video.
The result is exact, and a viral video costs no more than its number of users.
"""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import Lists, lists_of, neighbours, renumbered
from vidrec_lab.fast.linkage import digests
from vidrec_lab.support.errors import InputError

DISTANCES = ("jaccard", "cosine", "euclidean")
_CROWD, _MOST_CROWDS = 1000, 8  # a crowd is a video with more distinct users than this
_ONES = np.bitwise_count(np.arange(2**_MOST_CROWDS)).astype(float)


def silhouettes(incidence: sparse.csr_array, labels: Ints, distance: str = "jaccard") -> Floats:
    """The silhouette of each user who is in a part, by a distance between sets of videos.

        s = (b - a) / max(a, b)

    Here a is the user's mean distance to the others in the same part, and b is that to the users
    of the nearest other part. A user alone in a part gets 0. With only one part, all get NaN.

    >>> from vidrec_lab.algorithms.zhou.communities import paper_example
    >>> silhouettes(paper_example(), np.array([0, 0, 1, 1, 1])).round(2).tolist()
    [0.64, 0.67, 0.45, 0.39, 0.4]
    """
    if distance not in DISTANCES:
        raise InputError(f"unknown distance {distance!r}; choose from {', '.join(DISTANCES)}")
    known, form = np.flatnonzero(labels >= 0), DISTANCES.index(distance)
    labels = renumbered(labels[known])
    if labels.max() == 0:
        return np.full(len(labels), np.nan)
    # Users with the same videos and the same part are measured once.
    keys = digests(incidence)[known] + labels.astype(np.uint64)
    _, firsts, alike = np.unique(keys, return_index=True, return_inverse=True)
    incidence, parts = incidence[:, known[firsts]], labels[firsts]
    degrees, sizes = incidence.sum(axis=0, dtype=np.int64), np.bincount(labels)
    audiences = np.diff(incidence.indptr)
    crowds = np.argsort(-audiences)[: min(np.sum(audiences > _CROWD), _MOST_CROWDS)]
    marks = incidence[crowds].T @ (1 << np.arange(len(crowds)))  # a bit for each crowd
    users = np.column_stack([degrees, marks, parts, np.bincount(alike)]).astype(np.uint32)
    quiet = lists_of(incidence[np.setdiff1d(np.arange(incidence.shape[0]), crowds)])
    kinds = degrees << _MOST_CROWDS | marks
    _, some, group = np.unique(kinds * len(sizes) + parts, return_index=True, return_inverse=True)
    groups = np.column_stack([users[some, :3], np.bincount(group, users[:, 3])]).astype(np.uint32)
    return np.asarray(_measured(form, users, groups, np.argsort(kinds), quiet, sizes)[alike])


@kernel(error_model="numpy")
def _distance(form: int, one: float, other: float, shared: float) -> float:
    """Between users with these numbers of videos."""
    if form == 0:
        return 1 - shared / (one + other - shared)
    return 1 - shared / np.sqrt(one * other) if form == 1 else np.sqrt(one + other - 2 * shared)


@kernel(error_model="numpy")
def _measured(
    form: int, users: Ints, groups: Ints, by_kind: Ints, quiet: Lists, sizes: Ints
) -> Floats:
    """A row of `users` is a degree, marks, a part, and the number of users that it stands for.

    `groups` has the same columns, with one row for each kind in each part.
    """
    weights, found = np.zeros(len(users), np.int32), np.zeros(len(users), np.int32)
    values, of_kind, degree, marks = np.zeros(len(users)), np.zeros(len(sizes)), -1.0, users[0, 1]
    for user in by_kind:
        if degree != users[user, 0] or marks != users[user, 1]:
            # The distances to each part, summed as if only the largest videos were shared.
            degree, marks, of_kind[:] = float(users[user, 0]), users[user, 1], 0
            for group in groups:
                counted, theirs = _ONES[marks & group[1]], float(group[0])
                of_kind[group[2]] += group[3] * _distance(form, degree, theirs, counted)
        own, sums = users[user, 2], of_kind.copy()
        if sizes[own] == 1:
            continue
        sums[own] -= users[user, 3] * _distance(form, degree, degree, _ONES[marks])
        for other in neighbours(quiet, user, weights, found):
            counted, theirs = _ONES[marks & users[other, 1]], float(users[other, 0])
            real = _distance(form, degree, theirs, counted + weights[other])
            assumed, weights[other] = _distance(form, degree, theirs, counted), 0
            sums[users[other, 2]] += users[other, 3] * (real - assumed)
        within, sums[own] = sums[own] / (sizes[own] - 1), np.inf
        nearest = (sums / sizes).min()
        if max(within, nearest) > 1e-9:
            values[user] = (nearest - within) / max(within, nearest)
    return values
