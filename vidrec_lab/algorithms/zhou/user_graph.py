"""The user interest graph (Zhou et al. 4.2.2): an edge weighs the videos that two users share.

At the paper's size it has about 10^9 edges, so only `interest_graph` builds it. Everything else
reads it a user at a time from the incidence matrix of videos by users.
"""

from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.support.errors import InputError

if TYPE_CHECKING:
    import networkx as nx

MAX_LITERAL_PAIRS = 10_000_000


def interest_graph(incidence: sparse.csr_array) -> "nx.Graph":
    """The graph itself, for small collections and drawings. Its nodes are users' ordinals."""
    import networkx as nx

    sizes = np.diff(incidence.indptr).astype(np.int64)
    if (pairs := int(sizes @ (sizes - 1)) // 2) > MAX_LITERAL_PAIRS:
        raise InputError(
            f"these videos join {pairs:,} pairs of users; the literal graph takes at most "
            f"{MAX_LITERAL_PAIRS:,}, and figure3 needs no graph"
        )
    graph = nx.Graph()
    graph.add_nodes_from(np.unique(incidence.indices).tolist())
    for users in np.split(incidence.indices, incidence.indptr[1:-1]):
        for u, v in combinations(users.tolist(), 2):
            graph.add_edge(u, v, weight=graph.get_edge_data(u, v, {"weight": 0})["weight"] + 1)
    return graph


def paper_example() -> sparse.csr_array:
    """The incidence of the eight videos and five users behind the paper's Figure 2."""
    liked = [(1, 3, 8), (3, 8), (2, 4, 5), (1, 4, 5), (4, 5, 6, 7)]
    table = [[video in videos for videos in liked] for video in range(1, 9)]
    return sparse.csr_array(np.array(table, dtype=np.int32))


def twins(incidence: sparse.csr_array) -> Ints:
    """A number from 0 up for each user. Users with exactly the same videos get the same one."""
    # Two different sets of videos have the same sum of random keys once in 2**64.
    keys = np.random.default_rng(0).integers(2**64, size=incidence.shape[0], dtype=np.uint64)
    return np.asarray(pd.factorize(incidence.T.astype(np.uint64) @ keys)[0])


class Lists(NamedTuple):
    """Each video's users and each user's videos, in the one form that kernels are compiled for."""

    video_starts: Ints
    users: Ints
    user_starts: Ints
    videos: Ints


def lists_of(incidence: sparse.csr_array) -> Lists:
    by_user = incidence.tocsc()
    return Lists(
        incidence.indptr.astype(np.int64),
        incidence.indices.astype(np.int32),
        by_user.indptr.astype(np.int64),
        by_user.indices.astype(np.int32, copy=False),
    )


@kernel()
def neighbours(lists: Lists, user: int, weights: Ints, found: Ints) -> Ints:
    """One user's neighbours, as a view of `found`; each edge's weight is left in `weights`.

    Both have a place per user. `weights` must be all zero, so the caller clears what it reads.
    """
    count = 0
    for at in range(lists.user_starts[user], lists.user_starts[user + 1]):
        video = lists.videos[at]
        for place in range(lists.video_starts[video], lists.video_starts[video + 1]):
            other = lists.users[place]
            if other != user:
                found[count] = other
                count += weights[other] == 0
                weights[other] += 1
    return found[:count]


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


def component_sizes(incidence: sparse.csr_array) -> Ints:
    """The number of users in each connected component. A user on no video is in none."""
    return np.unique(components(incidence)[np.unique(incidence.indices)], return_counts=True)[1]
