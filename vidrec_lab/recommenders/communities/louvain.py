"""Louvain's modularity method on the user graph, which is read from the videos and never built.

A node stands for a set of users. Each video keeps a tally of the communities that its users are
in, and a node's links to a community are read from the tallies of its videos.
"""

from functools import partial
from itertools import count

import numpy as np
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.labels import membership, of_large_components, renumbered
from vidrec_lab.algorithms.zhou.user_graph import Lists, lists_of, twins
from vidrec_lab.support.parallel import progress

_SETTLED = 0.01  # a level ends at a sweep that moves no more than this share of its nodes
_MAX_SWEEPS = 20
_CROWD = 1000  # the tally of a video with more nodes than this is too long to read for each node
_MOST_CROWDS, _DRAWS = 32, 8
_MERGED_SINGLY = 500


def louvain(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """Louvain's communities of users, brought to k parts.

    The resolution doubles from 1 until there are k communities or more. Then the smallest joins
    the community that suits it best, until k are left. Users with the same videos stay together,
    so there can be fewer than k parts.

    Args:
        incidence: Shape (videos, users), 1 where the user is on the video.

    Returns:
        Each user's part, shape (users,); -1 for a user who is on no video.

    >>> from vidrec_lab.algorithms.zhou.user_graph import paper_example
    >>> louvain(paper_example(), k=2).tolist()
    [0, 0, 1, 1, 1]
    """
    return of_large_components(partial(_k_communities, seed=seed), incidence, k)


def _strengths(incidence: sparse.csr_array) -> Floats:
    """The total weight of each user's edges."""
    return np.asarray(incidence.T @ (np.diff(incidence.indptr) - 1.0))


def communities(incidence: sparse.csr_array, resolution: float = 1.0, seed: int = 0) -> Ints:
    """Plain Louvain, which finds its own number of communities."""
    rng = np.random.default_rng(seed)
    counts, strengths = incidence, _strengths(incidence)
    penalty = resolution / max(float(strengths.sum()), 1.0)
    labels = moved = twins(incidence)
    for _ in progress(count(), label=f"Louvain at resolution {resolution:g}", unit=" levels"):
        counts, strengths = counts @ membership(moved), strengths @ membership(moved)
        moved = renumbered(_level(counts.sorted_indices(), strengths, penalty, rng))
        if moved.max() + 1 == len(moved):
            break
        labels = moved[labels]
    return labels


def _level(
    counts: sparse.csr_array, strengths: Floats, penalty: float, rng: np.random.Generator
) -> Ints:
    """The community of each node, given `counts` of its users on each video."""
    sizes = np.diff(counts.indptr)
    crowded = np.zeros(len(sizes), dtype=bool)
    crowded[np.argsort(-sizes, kind="stable")[:_MOST_CROWDS]] = True
    crowded &= sizes > _CROWD
    quiet, crowds = counts[~crowded], counts[crowded]
    return np.asarray(
        _move(
            lists_of(quiet),
            quiet.data.astype(float),
            quiet.tocsc().data.astype(float),
            lists_of(crowds),
            crowds.tocsc().data.astype(float),
            strengths,
            rng.permutation(len(strengths)),
            penalty,
        )
    )


def _k_communities(incidence: sparse.csr_array, k: int, seed: int) -> Ints:
    k, resolution = min(k, int(twins(incidence).max()) + 1), 1.0
    while (labels := communities(incidence, resolution, seed)).max() + 1 < k:
        resolution *= 2
    strengths = _strengths(incidence)
    penalty = resolution / max(strengths.sum(), 1.0)
    for merge in _merge_crumbs, _merge_smallest:
        sizes, totals = np.bincount(labels), strengths @ membership(labels)
        counts = (incidence @ membership(labels)).astype(float)
        labels = renumbered(merge(counts, sizes, totals, penalty, k)[labels])
    return labels


def _merge_crumbs(
    counts: sparse.csr_array, sizes: Ints, strengths: Floats, penalty: float, k: int
) -> Ints:
    """Send all but the k + 500 largest communities, at once, to the best of the k largest.

    A viral video's audience can shatter into more pieces than could be merged one at a time.
    """
    largest_first, into = np.argsort(-sizes, kind="stable"), np.arange(len(sizes))
    kept, crumbs = largest_first[:k], largest_first[k + _MERGED_SINGLY :]
    by_community, targets = counts.T.tocsr(), counts[:, kept]
    for at in range(0, len(crumbs), 4096):
        some = crumbs[at : at + 4096]
        links = (by_community[some] @ targets).toarray()
        into[some] = kept[(links - penalty * np.outer(strengths[some], strengths[kept])).argmax(1)]
    return into


def _merge_smallest(
    counts: sparse.csr_array, users: Ints, strengths: Floats, penalty: float, k: int
) -> Ints:
    """Merge the smallest community into the one where modularity is highest, until k are left."""
    sizes, into = users.astype(float), np.arange(len(users))
    for _ in range(len(sizes) - k):
        small = sizes.argmin()
        sizes_small, sizes[small] = sizes[small], np.inf
        links = np.bincount(into, counts.T @ (counts @ (into == small)), len(into))
        gains = links - penalty * strengths[small] * strengths
        best = np.where(np.isfinite(sizes), gains, -np.inf).argmax()
        into[into == small] = best
        sizes[best] += sizes_small
        strengths[best] += strengths[small]
    return into


@kernel()
def _move(
    lists: Lists,
    by_video: Floats,
    by_node: Floats,
    crowds: Lists,
    in_crowds: Floats,
    strengths: Floats,
    order: Ints,
    penalty: float,
) -> Ints:
    """Sweep over the nodes, and move each to the community where modularity gains most.

    `by_video` and `by_node` count a node's users for each entry of `lists`, and `in_crowds` does
    so for `crowds`, the largest videos. A crowd proposes only the communities of a few of its
    nodes, but it adds its full weight to the gain of every community that is proposed.
    """
    starts, ends = lists.video_starts, lists.video_starts[1:].copy()
    tallied, tally = lists.users.copy(), by_video.copy()
    labels, totals = np.arange(len(order)), strengths.copy()
    links, near = np.zeros(len(order)), np.zeros(len(order) + _MOST_CROWDS * _DRAWS + 1, np.int64)
    crowd_tally = np.zeros((len(order), len(crowds.video_starts) - 1))
    for node in order:
        for at in range(crowds.user_starts[node], crowds.user_starts[node + 1]):
            crowd_tally[node, crowds.videos[at]] = in_crowds[at]
    turn = 0
    for _ in range(_MAX_SWEEPS):
        moves = 0
        for node in order:
            own, found = labels[node], 1
            near[0] = own  # first, so that the node stays unless it gains by moving
            entries = range(lists.user_starts[node], lists.user_starts[node + 1])
            for at in entries:
                video, members = lists.videos[at], by_node[at]
                for slot in range(starts[video], ends[video]):
                    part = tallied[slot]
                    near[found] = part
                    found += links[part] == 0 and part != own
                    links[part] += members * (tally[slot] - members * (part == own))
            crowded = range(crowds.user_starts[node], crowds.user_starts[node + 1])
            for at in crowded:
                crowd_tally[own, crowds.videos[at]] -= in_crowds[at]
                first, end = crowds.video_starts[crowds.videos[at] : crowds.videos[at] + 2]
                for _ in range(_DRAWS):
                    turn += 1
                    near[found] = labels[crowds.users[first + turn % (end - first)]]
                    found += 1
            totals[own] -= strengths[node]
            best, most = own, -np.inf
            for part in near[:found]:
                gain = links[part] - penalty * strengths[node] * totals[part]
                for at in crowded:
                    gain += in_crowds[at] * crowd_tally[part, crowds.videos[at]]
                links[part] = 0
                if gain > most + 1e-9:
                    best, most = part, gain
            totals[best] += strengths[node]
            for at in crowded:
                crowd_tally[best, crowds.videos[at]] += in_crowds[at]
            if best == own:
                continue
            labels[node] = best
            moves += 1
            for at in entries:
                video = lists.videos[at]
                for part, change in ((own, -by_node[at]), (best, by_node[at])):
                    slot = starts[video]
                    while slot < ends[video] and tallied[slot] != part:
                        slot += 1
                    if slot == ends[video]:
                        tallied[slot], tally[slot] = part, 0
                        ends[video] += 1
                    tally[slot] += change
                    if tally[slot] == 0:
                        ends[video] -= 1
                        tallied[slot], tally[slot] = tallied[ends[video]], tally[ends[video]]
        if moves <= _SETTLED * len(order):
            break
    return labels
