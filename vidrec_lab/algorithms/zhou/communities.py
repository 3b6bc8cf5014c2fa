"""Figure 3 of Zhou et al.: remove the lightest edge until the user graph has k components.

The paper leaves ties open. Here an edge (u, v) with u < v goes by weight upwards, then by u and v
downwards. With that total order the procedure is single linkage: it equals Kruskal's algorithm,
taking the edges in the opposite order and stopped at k sets. docs/communities.md has the proof.
"""

import heapq
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Array, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import UNSEEN, check_k, of_present_users, renumbered
from vidrec_lab.algorithms.zhou.user_graph import (
    Lists,
    interest_graph,
    join,
    lists_of,
    neighbours,
    singletons,
    star_edges,
    unite,
)

_READ_ALL_ABOVE = 0.15  # of the work; an edge that is read in a round is read from both ends


def figure3_literal(incidence: sparse.csr_array, k: int) -> Ints:
    """Figure 3 line by line, on the NetworkX graph. For small collections only.

    The partitioner "figure3" runs `figure3` in its place. To run this form, or your edit of it,
    use `vl.SAR(partitioner=figure3_literal)`.
    """
    import networkx as nx

    graph = interest_graph(incidence)
    check_k(k, len(graph))
    edges = [(weight, -min(u, v), -max(u, v)) for u, v, weight in graph.edges(data="weight")]
    lightest_first = iter(sorted(edges))
    parts = nx.number_connected_components(graph)
    while parts < k:
        _, u, v = next(lightest_first)
        graph.remove_edge(-u, -v)
        if not nx.has_path(graph, -u, -v):
            parts += 1
    labels = np.full(incidence.shape[1], UNSEEN)
    for part, users in enumerate(nx.connected_components(graph)):
        labels[list(users)] = part
    return renumbered(labels)


def figure3(incidence: sparse.csr_array, k: int) -> Ints:
    """Zhou et al., Figure 3: remove the lightest edges until the users fall into k parts.

    It gives the labels of `figure3_literal` without building the graph. A graph that starts with
    more than k components keeps them all.

    Args:
        incidence: Shape (videos, users), 1 where the user is on the video.

    Returns:
        Each user's part, shape (users,); -1 for a user who is on no video.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> figure3(paper_example(), k=2).tolist()
    [0, 0, 1, 1, 1]
    """
    return of_present_users(_single_linkage, incidence, k)


def _single_linkage(incidence: sparse.csr_array, k: int) -> Ints:
    """Heavy edges (weight 2 or more) first, then the stars, which stand for all the light ones.

    A heavy edge inside a part changes nothing, and one between parts has an end outside the
    largest. So heavy edges are sought only on the videos of users who come near to being cut off.
    """
    alone = singletons(incidence.shape[1])
    stars = star_edges(incidence)
    heavy, searched, reach = alone, np.zeros(incidence.shape[0], dtype=bool), k
    while _count(heavy) >= k:
        roots: Ints = join(heavy, stars, k)
        if _count(roots) > k:
            return roots  # the graph's own components, so no edge lies between them
        unsettled = _videos_outside_largest(incidence, roots)
        if searched[unsettled].all():
            return roots
        reach = min(8 * reach, len(alone))
        searched |= unsettled | _videos_outside_largest(incidence, join(heavy, stars, reach))
        heavy = _heavy_sets(lists_of(incidence[searched]), alone.copy())
    return _cut_among_heavy_edges(incidence, k)


def _cut_among_heavy_edges(incidence: sparse.csr_array, k: int) -> Ints:
    """Kruskal on the edges of more and more users, until all outside the largest part are read.

    The busiest users have the heaviest edges and the first ones win the ties, so those come first.
    """
    lists, alone = lists_of(incidence), singletons(incidence.shape[1])
    costs = incidence.T @ np.diff(lists.video_starts)
    busiest = np.argsort(-np.diff(lists.user_starts), kind="stable")
    read, reach = np.zeros(len(alone), dtype=bool), k
    while True:
        read[:reach] = read[busiest[:reach]] = True
        if costs[read].sum() > _READ_ALL_ABOVE * costs.sum():
            read[:] = True
        kept = np.flatnonzero(read[lists.users])
        starts = np.searchsorted(kept, lists.video_starts)
        readers = lists._replace(video_starts=starts, users=lists.users[kept])
        weights, edges = _heavy_forest(lists, readers, read)
        edges = edges[np.lexsort((edges, -weights))]
        roots: Ints = join(alone, edges, k)
        if read[_outside_largest(roots)].all():
            return roots
        reach = min(4 * reach, len(alone))
        read[np.flatnonzero(_outside_largest(join(alone, edges, reach)) & ~read)[:reach]] = True


def _count(parents: Ints) -> int:
    return int(np.count_nonzero(parents == singletons(len(parents))))


def _outside_largest(roots: Ints) -> Array:
    return np.asarray(roots != np.bincount(roots).argmax())


def _videos_outside_largest(incidence: sparse.csr_array, roots: Ints) -> Array:
    found = np.zeros(incidence.shape[0], dtype=bool)
    entries = np.flatnonzero(_outside_largest(roots)[incidence.indices])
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
def _heavy_forest(lists: Lists, readers: Lists, read: Array) -> tuple[Ints, Ints]:
    """By Prim's algorithm, the maximum spanning forest of the heavy edges with an end in `read`.

    In `readers`, a video lists only those users. Returns the forest's weights and edges.
    """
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
            for other in neighbours(lists if read[user] else readers, user, weights, found):
                weight, weights[other] = np.int64(weights[other]), 0
                # Most edges are light, and testing that first spares three reads from memory.
                if weight > 1 and weight >= best[other] and not taken[other]:
                    edge = min(user, other) << 32 | max(user, other)
                    if weight > best[other] or edge < edges[other]:
                        best[other], edges[other] = weight, edge
                        heapq.heappush(waiting, (-int(weight), int(edge), np.int64(other)))
    # A tree's first user keeps the edge (0, 0), which joins nothing.
    return best, edges
