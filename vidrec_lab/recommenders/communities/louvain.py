"""Louvain's modularity method on the user graph, which is read from the videos and never built.

A node stands for a set of users. Each video keeps a tally of the communities that its users are
in, and a node's links to a community are read from the tallies of its videos.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.communities import Lists, lists_of, membership, renumbered
from vidrec_lab.fast.linkage import digests

_SETTLED = 0.01  # a level ends at a sweep that moves no more than this share of its nodes
_MAX_SWEEPS = 20
_CROWD, _MOST_CROWDS = 4000, 32  # A crowd is a video whose tally is too long to read for each node.
_GLANCE = 32  # entries of a tally that the first sweep reads, while each node is a community


def _strengths(counts: sparse.csr_array) -> Floats:
    """The total weight of each node's edges, given `counts` of its users on each video."""
    return np.asarray(counts.T @ (counts.sum(axis=1) - 1.0))


def communities(incidence: sparse.csr_array, resolution: float = 1.0, seed: int = 0) -> Ints:
    """Plain Louvain, which finds its own number of communities.

    The largest crowds are left out of a level, and so count only once their users are in few nodes.
    """
    alike = pd.factorize(digests(incidence))[0]  # users with the same videos are one node
    labels = np.random.default_rng(seed).permutation(alike.max() + 1)[alike]
    while True:
        counts = (incidence @ membership(labels)).sorted_indices()
        sizes = np.diff(counts.indptr)
        largest = np.argsort(-sizes, kind="stable")[:_MOST_CROWDS]
        counts = counts[np.setdiff1d(np.arange(len(sizes)), largest[sizes[largest] > _CROWD])]
        strengths, members = _strengths(counts), counts.tocsc().data.astype(np.int64)
        tallies = np.column_stack([counts.indices, counts.data]).astype(np.uint32)
        penalty = resolution / max(strengths.sum(), 1.0)
        moved = renumbered(_move(tallies, lists_of(counts), members, strengths, penalty))
        if moved.max() + 1 == len(moved):
            return labels
        labels = moved[labels]


def louvain(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """Louvain's communities of users, brought to k parts.

    The resolution doubles from 1 until there are k communities or more. Then each but the k largest
    joins the one of those where modularity gains most. Users with the same videos stay together,
    so there can be fewer than k parts.
    """
    k, resolution = min(k, len(pd.unique(digests(incidence)))), 1.0
    while (labels := communities(incidence, resolution, seed)).max() + 1 < k:
        resolution *= 2
    counts, totals = incidence @ membership(labels), _strengths(incidence) @ membership(labels)
    penalty, into = resolution / max(totals.sum(), 1.0), np.arange(len(totals))
    kept, rest = np.split(np.argsort(-np.bincount(labels), kind="stable"), [k])
    by_community, targets = counts.T.tocsr().astype(float), counts[:, kept]
    for some in np.array_split(rest, 1 + len(rest) // 4096):
        links = (by_community[some] @ targets).toarray()
        into[some] = kept[(links - penalty * np.outer(totals[some], totals[kept])).argmax(axis=1)]
    return renumbered(into[labels])


@kernel()
def _move(tallies: Ints, lists: Lists, members: Ints, strengths: Floats, penalty: float) -> Ints:
    """Sweep over the nodes, and move each to the community where modularity gains most.

    `tallies` has a community and its number of users for each entry of a video in `lists`, and
    `members` a node's number of users on each of its videos.
    """
    nodes, starts, ends = len(strengths), lists.video_starts, lists.video_starts[1:].copy()
    labels, totals, near = np.arange(nodes), strengths.copy(), np.zeros(nodes + 1, np.uint32)
    links, stays = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    for sweep in range(_MAX_SWEEPS):
        moves, reach = 0, nodes if sweep else _GLANCE
        for node in range(nodes):
            if (sweep + node) % (1 << stays[node] // 2):
                continue  # a node that keeps staying is asked less and less often
            own, found = labels[node], np.uint64(1)
            near[0], links[own] = own, 1  # first, so that the node stays unless it gains by moving
            entries, itself = range(lists.user_starts[node], lists.user_starts[node + 1]), 1
            for at in entries:
                video, users = lists.videos[at], members[at]
                tally = tallies[starts[video] : min(ends[video], starts[video] + reach)]
                for slot in range(len(tally)):
                    part = near[found] = tally[slot, 0]
                    found += np.uint64(links[part] == 0)
                    links[part] += users * tally[slot, 1]
                itself += users * users
            links[own] = max(links[own] - itself, 0)
            totals[own] -= strengths[node]
            best, most, price = own, -np.inf, penalty * strengths[node]
            for place in range(found):
                part = near[place]
                gain, links[part] = links[part] - price * totals[part], 0
                if gain > most + 1e-9:
                    best, most = np.int64(part), gain
            totals[best] += strengths[node]
            stays[node] = stays[node] + (sweep > 0) if best == own else 0
            if best != own:
                labels[node], moves = best, moves + 1
                for at in entries:
                    video = lists.videos[at]
                    ends[video] = _count(tallies, starts[video], ends[video], own, -members[at])
                    ends[video] = _count(tallies, starts[video], ends[video], best, members[at])
        if sweep and moves <= _SETTLED * nodes:
            break
    return labels


@kernel()
def _count(tallies: Ints, slot: int, end: int, part: int, change: int) -> int:
    """Change a community's count in the tally from `slot` to `end`. Returns the new end."""
    while slot < end and tallies[np.uint64(slot), 0] != part:
        slot += 1
    if slot == end:
        tallies[slot, 0], tallies[slot, 1], end = part, 0, end + 1
    tallies[slot, 1] += change
    if tallies[slot, 1] == 0:
        end -= 1
        tallies[slot, 0], tallies[slot, 1] = tallies[end, 0], tallies[end, 1]
    return end
