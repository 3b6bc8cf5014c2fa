"""Sub-communities of users (Zhou et al. 4.2.2, Figures 2 and 3).

A partition is an array of `labels`: for each user a part, numbered from 0, or UNSEEN for none.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Ints
from vidrec_lab.algorithms.compiled import kernel

UNSEEN = -1
MOST_PAIRS = 30_000_000  # of users, in a graph that is held in memory


def paper_example() -> sparse.csr_array:
    """The incidence of the eight videos and five users behind the paper's Figure 2."""
    liked = [(1, 3, 8), (3, 8), (2, 4, 5), (1, 4, 5), (4, 5, 6, 7)]
    table = [[video in videos for videos in liked] for video in range(1, 9)]
    return sparse.csr_array(np.array(table, dtype=np.int32))


def interest_graph(incidence: sparse.csr_array) -> sparse.coo_array:
    """The user interest graph: an edge weighs the videos that two users share (Figure 2).

    A video of n users makes n (n - 1) / 2 edges, so at the paper's size there are about 10^9, and
    this function refuses them. `neighbours` reads such a graph a user at a time.

    Args:
        incidence: Shape (videos, users).

    Returns:
        Shape (users, users), with the weight of each edge (u, v) once, at u < v.

    >>> interest_graph(paper_example()).toarray()[0].tolist()
    [0, 2, 0, 1, 0]
    """
    audiences = np.diff(incidence.indptr).astype(np.int64)
    if (pairs := int(audiences @ (audiences - 1)) // 2) > MOST_PAIRS:
        raise ValueError(
            f"these videos join {pairs:,} pairs of users, and a user graph in memory takes at "
            f"most {MOST_PAIRS:,}; use fewer videos"
        )
    return sparse.triu(incidence.T @ incidence, k=1)


def extract_subcommunities(graph: sparse.coo_array, k: int) -> Ints:
    """Remove the lightest edge until the graph falls into k pieces (Zhou et al., Figure 3).

    This is single-linkage clustering: two groups stay together while any one edge joins them. A
    graph that starts with more than k pieces keeps them all. The paper leaves the order of equally
    light edges open; here those of the users with the highest numbers go first.

    Args:
        graph: Shape (users, users), as `interest_graph` gives it. Any weights will do.
        k: The number of sub-communities, from 1 to the number of users.

    Returns:
        Each user's part, shape (users,).

    >>> extract_subcommunities(interest_graph(paper_example()), k=2).tolist()
    [0, 0, 1, 1, 1]
    """
    from scipy.sparse.csgraph import connected_components

    edges = graph.tocoo()
    lightest_first = np.lexsort((-edges.col, -edges.row, edges.data))

    def parts_after(removals: int) -> Ints:
        kept = lightest_first[removals:]
        rest = sparse.coo_array((edges.data[kept], (edges.row[kept], edges.col[kept])), edges.shape)
        return np.asarray(connected_components(rest, directed=False)[1])

    # A removal adds one piece or none, so bisection finds the turn at which the paper's loop ends.
    turns = range(len(lightest_first))
    return parts_after(bisect_left(turns, k, key=lambda turn: parts_after(turn).max() + 1))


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
    """One user's row of the interest graph, without building the graph.

    Returns the neighbours, as a view of `found`, and leaves each edge's weight in `weights`. Both
    have a place per user. `weights` must be all zero, so the caller clears what it reads.
    """
    count = 0
    for video in lists.videos[lists.user_starts[user] : lists.user_starts[user + 1]]:
        for other in lists.users[lists.video_starts[video] : lists.video_starts[video + 1]]:
            if other != user:
                found[count] = other
                count += weights[other] == 0
                weights[other] += 1
    return found[:count]


def renumbered(labels: Ints) -> Ints:
    """The same parts, numbered from 0 in the order of their first members.

    >>> renumbered(np.array([7, -3, 7, 2])).tolist()
    [0, -1, 0, 1]
    """
    _, firsts, parts = np.unique(labels[labels >= 0], return_index=True, return_inverse=True)
    numbers = np.full(len(labels), UNSEEN, dtype=np.int32)
    numbers[labels >= 0] = firsts.argsort().argsort()[parts]
    return numbers


def part_sizes(labels: Ints) -> Ints:
    """The number of users in each part."""
    return np.bincount(labels[labels >= 0])


def membership(labels: Ints, parts: int | None = None) -> sparse.csr_array:
    """Users by parts, 1 where the user belongs. An unseen user's row is empty."""
    known = labels >= 0
    shape = len(labels), int(labels.max(initial=0)) + 1 if parts is None else parts
    columns, starts = labels[known].astype(np.int32), np.append(0, known).cumsum(dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, starts), shape=shape)
