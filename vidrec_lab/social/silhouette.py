"""The silhouette of a partition of users (Zhou et al. 4.2.2), without the table of distances."""

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import kernel
from vidrec_lab.social.graph import Lists, lists_of, neighbours
from vidrec_lab.social.labels import membership, part_sizes, renumbered

DISTANCES = ("jaccard", "cosine", "euclidean")


def silhouettes(incidence: sparse.csr_array, labels: Ints) -> dict[str, Floats]:
    """For each distance between users' sets of videos, the silhouette of each user in a part.

    A user alone in a part gets 0. With only one part there is no silhouette, and all get NaN.
    """
    incidence, labels = incidence[:, labels >= 0], renumbered(labels[labels >= 0])
    if labels.max() == 0:
        return dict.fromkeys(DISTANCES, np.full(len(labels), np.nan))
    lists = lists_of(incidence)
    # Users who share nothing are 1 apart, or by Euclid the root of their summed degrees.
    degrees, kinds = np.unique(np.diff(lists.user_starts), return_inverse=True)
    strangers = np.sqrt(degrees[:, None] + degrees) @ (membership(kinds).T @ membership(labels))
    values = _silhouettes(lists, labels, part_sizes(labels), np.ascontiguousarray(strangers), kinds)
    return dict(zip(DISTANCES, values, strict=True))


@kernel()
def _silhouettes(lists: Lists, labels: Ints, sizes: Ints, strangers: Floats, kinds: Ints) -> Floats:
    """Sum each part's distances as if all were strangers, then correct for the neighbours."""
    degrees = lists.user_starts[1:] - lists.user_starts[:-1]
    weights, found = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
    values, sums = np.zeros((3, len(labels))), np.zeros((3, len(sizes)))
    for user in range(len(labels)):
        own, degree = labels[user], degrees[user]
        if sizes[own] == 1:
            continue
        for part in range(len(sizes)):
            sums[0, part] = sums[1, part] = sizes[part] - (part == own)
            sums[2, part] = strangers[kinds[user], part] - (part == own) * np.sqrt(2 * degree)
        for other in neighbours(lists, user, weights, found):
            shared, weights[other] = weights[other], 0
            part, both = labels[other], degree + degrees[other]
            sums[0, part] -= shared / (both - shared)
            sums[1, part] -= shared / np.sqrt(degree * degrees[other])
            sums[2, part] += np.sqrt(both - 2 * shared) - np.sqrt(both)
        for distance in range(3):
            within, nearest = sums[distance, own] / (sizes[own] - 1), np.inf
            for part in range(len(sizes)):
                if part != own:
                    nearest = min(nearest, sums[distance, part] / sizes[part])
            if max(within, nearest) > 1e-9:
                values[distance, user] = (nearest - within) / max(within, nearest)
    return values
