"""Figure 3 of Zhou et al. without the user graph: the same parts as `extract_subcommunities`.

1. Figure 3 equals Kruskal's algorithm, with the edges in the opposite order, stopped at k sets.
   So only the forest of the edges that it takes need be kept.
2. A light edge (u, v), of weight 1, lies in a video whose first user is m. Unless u is m, both
   (m, u) and (m, v) come earlier, so it joins nothing. Each video's star of edges from m therefore
   stands for all light ones.
3. A heavy edge inside a final part changes nothing, and one between parts has an end outside the
   largest part of its component. So heavy edges are read only for the users who are being cut off,
   round by round, until all of those have been read.

An edge (u, v), with u < v, is the number u * 2**32 + v.
"""

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel

_HUBS = 4  # So many of the busiest users join each round, since their edges hold others in place.
_AT_ONCE = 1 << 22  # edges, which bounds the memory of a round


def single_linkage(incidence: sparse.csr_array, k: int) -> Ints:
    """For each user, the first user of the same part. Every user must be on a video."""
    users, by_user, stars = incidence.shape[1], incidence.T.tocsr(), _stars(incidence)
    whole, taken = _kruskal(stars, users)
    forest, weights = stars[taken], np.ones(np.count_nonzero(taken), np.int32)
    if len(forest) <= users - k:
        return whole  # the graph's own components, so no edge lies between them
    activity, costs = np.diff(by_user.indptr), np.minimum(by_user @ incidence.sum(axis=1), users)
    unread = activity > 1  # A user of one video has no heavy edge.
    batch, reach, floor = np.zeros(0, np.int64), k, 2
    while True:
        batch = np.union1d(batch, np.argsort(-activity * unread, kind="stable")[:_HUBS])
        unread[batch], rows = False, (by_user[batch] @ incidence).tocoo()
        heavy = rows.data >= floor
        one, other = batch[rows.row[heavy]], rows.col[heavy].astype(np.int64)
        forest = np.append(forest, np.minimum(one, other) << 32 | np.maximum(one, other))
        weights = np.append(weights, rows.data[heavy])
        order = np.lexsort((forest, -weights))
        order = order[_kruskal(forest[order], users)[1]][: users - k]
        forest, weights = forest[order], weights[order]
        roots: Ints = _kruskal(forest, users)[0]
        if not (urgent := unread & _cut_off(roots, whole)).any():
            return roots
        # More edges only raise the cut. Reading those who would be cut off next saves rounds.
        floor, reach = max(floor, weights.min(initial=2**30)), min(4 * reach, users)
        soon = unread & ~urgent & _cut_off(_kruskal(forest[: users - reach], users)[0], whole)
        batch = np.append(np.flatnonzero(urgent), np.flatnonzero(soon))
        batch = batch[: 1 + np.searchsorted(costs[batch].cumsum(), _AT_ONCE)]


def _cut_off(roots: Ints, whole: Ints) -> Array:
    """Whether each user is outside the largest part of their component in `whole`."""
    ranks, largest = np.bincount(roots)[roots] << 32 | roots, np.zeros(len(roots), np.int64)
    np.maximum.at(largest, whole, ranks)
    return np.asarray(ranks < largest[whole])


@kernel()
def _kruskal(edges: Ints, users: int) -> tuple[Ints, Array]:
    """Each user's set, named by its first member, and whether each edge joined two sets.

    Sets are united by Rem's algorithm, in which no parent is above its child.
    """
    parents, taken = np.arange(users).astype(np.int32), np.zeros(len(edges), np.bool_)
    for at, edge in enumerate(edges):
        one, other = edge >> 32, edge & 0xFFFFFFFF
        while parents[one] != parents[other] and not taken[at]:
            if parents[one] < parents[other]:
                one, other = other, one
            above, parents[one] = parents[one], parents[other]
            taken[at], one = above == one, above
    for user in range(users):
        parents[user] = parents[parents[user]]
    return parents, taken


def _stars(incidence: sparse.csr_array) -> Ints:
    """The edges from each video's first user to its users, in order."""
    sizes = np.diff(incidence.indptr)
    first = np.minimum.reduceat(incidence.indices, incidence.indptr[:-1][sizes > 0])
    return np.sort(np.repeat(first.astype(np.int64) << 32, sizes[sizes > 0]) | incidence.indices)


def components(incidence: sparse.csr_array) -> Ints:
    """For each user, the first user of the same connected component."""
    return np.asarray(_kruskal(_stars(incidence), incidence.shape[1])[0])


def digests(incidence: sparse.csr_array) -> Ints:
    """A number for each user that depends on nothing but their set of videos."""
    # Two different sets have the same sum of random keys once in 2**64.
    keys = np.random.default_rng(0).integers(2**64, size=incidence.shape[0], dtype=np.uint64)
    return np.asarray(incidence.T.astype(np.uint64) @ keys)
