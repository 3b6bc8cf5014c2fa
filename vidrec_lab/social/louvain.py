"""Louvain's modularity method on the user graph, read from the videos' counts of each community."""

from functools import partial

import numpy as np
from scipy import sparse

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import kernel
from vidrec_lab.social.graph import Lists, lists_of
from vidrec_lab.social.labels import membership, of_large_components, renumbered

_SETTLED = 0.01  # a level ends at a sweep that moves no more than this share of its nodes
_MAX_SWEEPS = 20


def louvain(incidence: sparse.csr_array, k: int, seed: int = 0) -> Ints:
    """Louvain communities, brought to k.

    The resolution doubles from 1 until there are k or more; then the smallest joins the community
    that suits it best, until k are left.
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
    labels: Ints = np.arange(incidence.shape[1])
    while True:
        order = rng.permutation(len(strengths))
        by_video, by_node = counts.data.astype(float), counts.tocsc().data.astype(float)
        moved = renumbered(_move(lists_of(counts), by_video, by_node, strengths, order, penalty))
        if moved.max() + 1 == len(moved):
            return labels
        labels = moved[labels]
        counts, strengths = counts @ membership(moved), strengths @ membership(moved)


def _k_communities(incidence: sparse.csr_array, k: int, seed: int) -> Ints:
    resolution = 1.0
    while (labels := communities(incidence, resolution, seed)).max() + 1 < k:
        resolution *= 2
    counts = incidence @ membership(labels)
    strengths = np.bincount(labels, _strengths(incidence))
    penalty = resolution / max(strengths.sum(), 1.0)
    sizes, into = np.bincount(labels).astype(float), np.arange(len(strengths))
    for _ in range(len(sizes) - k):
        small = sizes.argmin()
        sizes_small, sizes[small] = sizes[small], np.inf
        links = np.bincount(into, counts.T @ (counts @ (into == small)), len(into))
        gains = links - penalty * strengths[small] * strengths
        best = np.where(np.isfinite(sizes), gains, -np.inf).argmax()
        into[into == small] = best
        sizes[best] += sizes_small
        strengths[best] += strengths[small]
    return into[labels]


@kernel()
def _move(
    lists: Lists, by_video: Floats, by_node: Floats, strengths: Floats, order: Ints, penalty: float
) -> Ints:
    """One level: move each node to the community where modularity gains most.

    A node is a set of users; `by_video` and `by_node` count them for each entry of the lists. Each
    video keeps a tally of its communities, which shrinks as they form.
    """
    starts, ends = lists.video_starts, lists.video_starts[1:].copy()
    tallied, tally = lists.users.copy(), by_video.copy()
    labels, totals = np.arange(len(order)), strengths.copy()
    links, near = np.zeros(len(order)), np.zeros(len(order) + 1, np.int64)
    for _ in range(_MAX_SWEEPS):
        moves = 0
        for node in order:
            own, count = labels[node], 0
            entries = range(lists.user_starts[node], lists.user_starts[node + 1])
            for at in entries:
                video, members = lists.videos[at], by_node[at]
                for slot in range(starts[video], ends[video]):
                    part = tallied[slot]
                    weight = members * (tally[slot] - members * (part == own))
                    near[count] = part
                    count += links[part] == 0 and weight > 0
                    links[part] += weight
            totals[own] -= strengths[node]
            best, most = own, links[own] - penalty * strengths[node] * totals[own]
            for part in near[:count]:
                gain = links[part] - penalty * strengths[node] * totals[part]
                links[part] = 0
                if gain > most + 1e-9:
                    best, most = part, gain
            totals[best] += strengths[node]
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
