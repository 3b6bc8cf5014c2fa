"""Zhou et al.'s Figure 3 under other orders of equally light edges, which the paper leaves open."""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import figure3
from vidrec_lab.algorithms.zhou.labels import check_k, renumbered
from vidrec_lab.algorithms.zhou.user_graph import Lists, join, lists_of, neighbours, singletons

DEFAULT, AT_ONCE = "users as imported", "all ties at once"
MOST_PAIRS = 2e9  # the orders that must read every edge are left out beyond this


def under_tie_orders(
    incidence: sparse.csr_array, k: int, seed: int = 0
) -> Iterator[tuple[str, Ints]]:
    """The name of each order of ties, and the parts that it gives to the users who are on a video.

    Four orders go by the edges' users, whose edges are kept longest if they come first. One
    shuffles the edges themselves. The last removes all edges of one weight together, and so can
    give more than k parts. Its largest part stays whole under every possible order.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> dict(under_tie_orders(paper_example(), k=3))["all ties at once"].tolist()
    [0, 1, 2, 3, 4]
    """
    incidence = incidence[:, np.unique(incidence.indices)].sorted_indices()
    users, activity = np.arange(incidence.shape[1]), incidence.sum(axis=0)
    check_k(k, len(users))
    orders = {
        DEFAULT: users,
        "users shuffled": np.random.default_rng(seed).permutation(users),
        "busiest users first": np.argsort(-activity, kind="stable"),
        "quietest users first": np.argsort(activity, kind="stable"),
    }
    for name, order in orders.items():
        labels = figure3(incidence[:, order].sorted_indices(), k)
        yield name, renumbered(labels[np.argsort(order)])
    if np.sum(np.diff(incidence.indptr).astype(float) ** 2) > MOST_PAIRS:
        return
    weights, edges = _shuffled_forest(lists_of(incidence), seed % 2**32)
    heaviest_first = np.argsort(-weights)[: np.count_nonzero(weights)]
    weights, edges, alone = weights[heaviest_first], edges[heaviest_first], singletons(len(users))
    yield "edges shuffled", renumbered(join(alone, edges, k))
    # k parts keep the len(users) - k heaviest edges of the forest, so the next one must go.
    removed = np.floor(weights[len(users) - k :]).max(initial=0)
    yield AT_ONCE, renumbered(join(alone, edges[np.floor(weights) > removed], 1))


@kernel()
def tie_break(edge: int, seed: int) -> float:
    """A number from 0 to 1/2 that looks random, and is fixed for an edge (SplitMix64)."""
    bits = np.uint64(edge) + np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(bits >> np.uint64(11)) / 2.0**54


@kernel()
def _shuffled_forest(lists: Lists, seed: int) -> tuple[Floats, Ints]:
    """By Prim's algorithm, the maximum spanning forest once each edge has a random fraction added.

    Returns a weight and an edge for each user. The first user of each tree has the weight 0.
    """
    size = len(lists.user_starts) - 1
    shared, found = np.zeros(size, np.int32), np.zeros(size, np.int32)
    best, edges, taken = np.zeros(size), np.zeros(size, np.int64), np.zeros(size, np.bool_)
    for start in range(size):
        waiting: list[tuple[Any, Any]] = [(0.0, start)]
        while waiting:
            user = heapq.heappop(waiting)[1]
            if taken[user]:
                continue
            taken[user] = True
            for other in neighbours(lists, user, shared, found):
                count, shared[other] = shared[other], 0
                if not taken[other] and count + 1 > best[other]:
                    edge = min(user, other) << 32 | max(user, other)
                    weight = count + tie_break(edge, seed)
                    if weight > best[other]:
                        best[other], edges[other] = weight, edge
                        heapq.heappush(waiting, (-weight, np.int64(other)))
    return best, edges
