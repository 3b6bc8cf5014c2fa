"""Figure 3 of Zhou et al. without the user graph: the same parts as `extract_subcommunities`.

1. Figure 3 equals Kruskal's algorithm, with the edges in the opposite order, stopped at k sets.
2. That takes every heavy edge (weight 2 or more) first. If these leave k sets or more, their order
   does not matter.
3. A light edge (u, v) lies in a video whose first user is m. Unless u is m, both (m, u) and (m, v)
   come earlier, so it joins nothing. Each video's star of edges from m stands for all light ones.
4. A heavy edge inside a final part changes nothing, and one between parts has an end outside the
   largest. So heavy edges are sought only on the videos of users who come near to being cut off.
5. If the heavy edges leave fewer than k sets, the cut falls among them. Then all are read, and
   Kruskal's algorithm runs on their maximum spanning forest.
"""

import heapq
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import Lists, lists_of, neighbours


def single_linkage(incidence: sparse.csr_array, k: int) -> Ints:
    """For each user, the first user of the same part. Every user must be on a video."""
    alone = singletons(incidence.shape[1])
    stars = star_edges(incidence)
    heavy, searched, reach = alone, np.zeros(incidence.shape[0], dtype=bool), k
    while np.count_nonzero(heavy == alone) >= k:
        roots: Ints = join(heavy, stars, k)
        if np.count_nonzero(roots == alone) > k:
            return roots  # the graph's own components, so no edge lies between them
        unsettled = _videos_outside_largest(incidence, roots)
        if searched[unsettled].all():
            return roots
        reach = min(8 * reach, len(alone))
        searched |= unsettled | _videos_outside_largest(incidence, join(heavy, stars, reach))
        heavy = _heavy_sets(lists_of(incidence[searched]), alone.copy())
    weights, edges = _heavy_forest(lists_of(incidence))
    return np.asarray(join(alone, edges[np.lexsort((edges, -weights))], k))


def _videos_outside_largest(incidence: sparse.csr_array, roots: Ints) -> Array:
    found = np.zeros(incidence.shape[0], dtype=bool)
    entries = np.flatnonzero(roots[incidence.indices] != np.bincount(roots).argmax())
    found[np.searchsorted(incidence.indptr, entries, side="right") - 1] = True
    return found


@kernel()
def _heavy_sets(lists: Lists, parents: Ints) -> Ints:
    """`parents`, after uniting the users who share two videos, that is, who lie on a 4-cycle.

    Each cycle is met from its corner of highest degree (Chiba and Nishizeki's order), so a comment
    costs the shorter of its two lists, and a user who is on every video costs one pass.
    """
    video_starts, users, user_starts, videos = lists
    sizes, degrees = video_starts[1:] - video_starts[:-1], user_starts[1:] - user_starts[:-1]
    met_from, met_through = np.full(len(sizes), -1), np.full(len(sizes), -1)
    for video in range(len(sizes)):
        for user in users[video_starts[video] : video_starts[video + 1]]:
            if 1 < degrees[user] <= sizes[video]:
                for other in videos[user_starts[user] : user_starts[user + 1]]:
                    if other != video and sizes[other] <= sizes[video]:
                        if met_from[other] == video:
                            unite(parents, np.int64(user), met_through[other])
                        met_from[other], met_through[other] = video, user
    met_from = np.full(len(degrees), -1)
    for user in range(len(degrees)):
        for video in videos[user_starts[user] : user_starts[user + 1]]:
            if sizes[video] < degrees[user]:
                for other in users[video_starts[video] : video_starts[video + 1]]:
                    if met_from[other] == user:
                        unite(parents, user, np.int64(other))
                    met_from[other] = user
    return parents


@kernel()
def _heavy_forest(lists: Lists) -> tuple[Ints, Ints]:
    """By Prim's algorithm, the weights and edges of the heavy edges' maximum spanning forest."""
    size = len(lists.user_starts) - 1
    weights, found = np.zeros(size, np.int32), np.zeros(size, np.int32)
    best, edges = np.ones(size, np.int64), np.zeros(size, np.int64)
    taken = np.zeros(size, np.bool_)
    for start in range(size):
        waiting: list[tuple[Any, Any, Any]] = [(0, 0, start)]
        while waiting:
            user = heapq.heappop(waiting)[2]
            if taken[user]:
                continue
            taken[user] = True
            for other in neighbours(lists, user, weights, found):
                weight, weights[other] = np.int64(weights[other]), 0
                # Most edges are light, and testing that first spares three reads from memory.
                if weight > 1 and weight >= best[other] and not taken[other]:
                    edge = min(user, other) << 32 | max(user, other)
                    if weight > best[other] or edge < edges[other]:
                        best[other], edges[other] = weight, edge
                        heapq.heappush(waiting, (-int(weight), int(edge), np.int64(other)))
    # A tree's first user keeps the edge (0, 0), which joins nothing.
    return best, edges


def singletons(nodes: int) -> Ints:
    """A union-find forest with each node alone; 32 bits wide, so that more of it stays in cache."""
    return np.arange(nodes, dtype=np.int32)


@kernel()
def unite(parents: Ints, one: int, other: int) -> bool:
    """Join two nodes' sets by Rem's algorithm; False if they were one already.

    No parent is above its child, so a set's root is its smallest member.
    """
    while parents[one] != parents[other]:
        if parents[one] < parents[other]:
            one, other = other, one
        above, parents[one] = parents[one], parents[other]
        if above == one:
            return True
        one = above
    return False


@kernel()
def join(parents: Ints, edges: Ints, k: int) -> Ints:
    """Each node's root after Kruskal's algorithm, stopped at k sets. `parents` is not changed.

    An edge (u, v) is the number u * 2**32 + v.
    """
    parents = parents.copy()
    sets = 0
    for node in range(len(parents)):
        sets += parents[node] == node
    for edge in edges:
        if sets <= k:
            break
        sets -= unite(parents, edge >> 32, edge & 0xFFFFFFFF)
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]
    return parents


def star_edges(incidence: sparse.csr_array) -> Ints:
    """The edges from each video's first user to its users, in order and as `join` takes them."""
    sizes = np.diff(incidence.indptr)
    first = np.minimum.reduceat(incidence.indices, incidence.indptr[:-1][sizes > 0])
    edges = np.repeat(first.astype(np.int64) << 32, sizes[sizes > 0])
    edges |= incidence.indices
    edges.sort()
    return edges


def components(incidence: sparse.csr_array) -> Ints:
    """For each user, the smallest user of the same connected component."""
    roots: Ints = join(singletons(incidence.shape[1]), star_edges(incidence), 1)
    return roots


def heavy_components(incidence: sparse.csr_array) -> Ints:
    """The same, once all edges of weight 1 are gone."""
    heavy = _heavy_sets(lists_of(incidence), singletons(incidence.shape[1]))
    return np.asarray(join(heavy, np.zeros(0, np.int64), 1))


def digests(incidence: sparse.csr_array) -> Ints:
    """A number for each user that depends on nothing but their set of videos."""
    # Two different sets have the same sum of random keys once in 2**64.
    keys = np.random.default_rng(0).integers(2**64, size=incidence.shape[0], dtype=np.uint64)
    return np.asarray(incidence.T.astype(np.uint64) @ keys)
