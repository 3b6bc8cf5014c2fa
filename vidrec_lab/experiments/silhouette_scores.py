"""The silhouette of a partition of users (Zhou et al. 4.2.2), without the table of distances.

A distance between two users depends only on how many videos each has and how many they share. So
users are sorted into kinds, by their number of videos and by which of the largest videos they are
on. Distances are summed kind by kind, and then corrected for the pairs who share any other video.
The result is exact, and a viral video costs no more than its number of users.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import membership, part_sizes, renumbered
from vidrec_lab.algorithms.zhou.user_graph import Lists, lists_of, neighbours
from vidrec_lab.support.parallel import progress

DISTANCES = ("jaccard", "cosine", "euclidean")
_MOST_CROWDS = (0, 1, 2, 4, 8, 16, 32)
_USERS_AT_ONCE = 4096


def silhouettes(incidence: sparse.csr_array, labels: Ints) -> dict[str, Floats]:
    """Each user's silhouette, under three distances between users' sets of videos.

        s = (b - a) / max(a, b)

    Here a is the user's mean distance to the others in the same part, and b is that to the users
    of the nearest other part. A user alone in a part gets 0. With only one part, all get NaN.

    Args:
        incidence: Shape (videos, users), 1 where the user is on the video.
        labels: Each user's part, shape (users,). A user with a negative one is left out.

    Returns:
        For "jaccard", "cosine" and "euclidean", a value for each user who is in a part.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> silhouettes(paper_example(), np.array([0, 0, 1, 1, 1]))["jaccard"].round(2).tolist()
    [0.64, 0.67, 0.45, 0.39, 0.4]
    """
    incidence, labels = incidence[:, labels >= 0], renumbered(labels[labels >= 0])
    if labels.max() == 0:
        return dict.fromkeys(DISTANCES, np.full(len(labels), np.nan))
    degrees, sizes = incidence.sum(axis=0).astype(np.int64), part_sizes(labels)
    crowds, marks, kinds = _kinds(incidence, degrees)
    examples = np.unique(kinds, return_index=True)[1]
    cells = (membership(kinds).T @ membership(labels)).tocoo()
    by_kind = _sums_by_kind(
        degrees[examples], marks[examples], cells.row, cells.col, cells.data, len(sizes)
    )
    quiet = lists_of(incidence[np.setdiff1d(np.arange(incidence.shape[0]), crowds)])
    values = np.zeros((len(DISTANCES), len(labels)))
    scratch = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    for first in progress(range(0, len(labels), _USERS_AT_ONCE), label="Silhouettes"):
        users = np.arange(first, min(first + _USERS_AT_ONCE, len(labels)))
        _fill(values, users, quiet, degrees, marks, labels, sizes, by_kind, kinds, *scratch)
    return dict(zip(DISTANCES, values, strict=True))


def _kinds(incidence: sparse.csr_array, degrees: Ints) -> tuple[Ints, Ints, Ints]:
    """The largest videos, a bit for each that a user is on, and each user's kind.

    As many videos are set apart as leave the fewest pairs of kinds and of users to visit.
    """
    audiences = np.diff(incidence.indptr).astype(float)
    largest_first, choices = np.argsort(-audiences, kind="stable"), []
    for count in _MOST_CROWDS:
        crowds = largest_first[:count]
        marks = incidence[crowds].T @ (1 << np.arange(len(crowds), dtype=np.int64))
        kinds = pd.factorize(degrees << 32 | marks)[0]
        pairs = np.sum(audiences[largest_first[count:]] ** 2) + 10 * (kinds.max() + 1.0) ** 2
        choices.append((pairs, (crowds, marks, kinds)))
    return min(choices, key=lambda choice: choice[0])[1]


@kernel(inline="always")
def _distances(one: int, other: int, shared: int) -> tuple[float, float, float]:
    """The three distances between users with these numbers of videos."""
    either = one + other - shared
    return 1 - shared / either, 1 - shared / np.sqrt(one * other), np.sqrt(either - shared)


@kernel(inline="always")
def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel()
def _sums_by_kind(
    degrees: Ints, marks: Ints, kinds: Ints, parts: Ints, users: Ints, count: int
) -> Floats:
    """From each kind to each part, the summed distances if only the largest videos were shared."""
    sums = np.zeros((len(degrees), count, 3))
    for kind in range(len(degrees)):
        for at, other in enumerate(kinds):
            apart = _distances(degrees[kind], degrees[other], _ones(marks[kind] & marks[other]))
            for distance in range(3):
                sums[kind, parts[at], distance] += users[at] * apart[distance]
    return sums


@kernel()
def _fill(
    values: Floats,
    users: Ints,
    quiet: Lists,
    degrees: Ints,
    marks: Ints,
    labels: Ints,
    sizes: Ints,
    by_kind: Floats,
    kinds: Ints,
    weights: Ints,
    found: Ints,
) -> None:
    for user in users:
        own, degree = labels[user], degrees[user]
        if sizes[own] == 1:
            continue
        sums = by_kind[kinds[user]].copy()
        to_itself = _distances(degree, degree, _ones(marks[user]))
        for distance in range(3):
            sums[own, distance] -= to_itself[distance]
        for other in neighbours(quiet, user, weights, found):
            counted = _ones(marks[user] & marks[other])
            assumed = _distances(degree, degrees[other], counted)
            real = _distances(degree, degrees[other], counted + weights[other])
            weights[other] = 0
            for distance in range(3):
                sums[labels[other], distance] += real[distance] - assumed[distance]
        for distance in range(3):
            within, nearest = sums[own, distance] / (sizes[own] - 1), np.inf
            for part in range(len(sizes)):
                if part != own:
                    nearest = min(nearest, sums[part, distance] / sizes[part])
            if max(within, nearest) > 1e-9:
                values[distance, user] = (nearest - within) / max(within, nearest)
