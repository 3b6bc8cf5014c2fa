"""The kit's own index: estimate kJ from the cells that two videos' signatures share.

Random trees halve the signatures again and again. Near the root, cells say how many signatures
two videos can pair at all; at the leaves, which pairs are very close. kJ needs both.
"""

from dataclasses import dataclass

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.fast.series import Series
from vidrec_lab.support.cache import cached
from vidrec_lab.support.threads import in_threads

TREES = 16
_LEAVES_PER_SIGNATURE = 24  # of an average video, so that two videos rarely share one by chance
_SAMPLES = 48
# What a pair of signatures adds to kJ: anywhere; in one of 4 cells, times the usual SimC there; in
# one of 16, times its square; and in one leaf. Fitted by least squares to exact scores, on a
# collection grown with another seed than the benchmark's.
_ANY, _BROAD, _LEAF = 0.08, ((4, 0.73, 1), (16, 1.49, 2)), 0.46


def default_budget(videos: int) -> int:
    """Enough for a recall@20 of 0.99 on 200 hours grown from other clips than the benchmark's."""
    return max(180, videos // 25)


@dataclass(frozen=True)
class CellIndex:
    """Per tree: each signature's leaf, the videos in each leaf, and their counts in broad cells."""

    leaves: Array  # (trees, signatures)
    members: Array  # (trees, signatures), leaf after leaf
    repeats: Array  # for each of `members`, how often it came before in its leaf
    edges: Ints  # where each leaf begins in `members`
    counts: Array  # (broad cells of all trees, videos)
    worth: Floats  # of a pair in each broad cell

    @classmethod
    def of(cls, series: Series, seed: int = 0) -> "CellIndex":
        key = series.key and [series.key, seed]
        return cls(**cached("cells", key, lambda: build_index(series, seed)))

    def estimate(self, series: Series, row: int) -> Floats:
        """Roughly the kJ of the video at `row` with each video."""
        ours, lengths = np.sort(self.leaves[:, series.span(row)], axis=1), series.lengths
        close = _pairs_in_leaves(ours, self.members, self.repeats, self.edges, len(series))
        broad = self.worth @ np.minimum(self.counts, self.counts[:, row, None])
        paired = _ANY * np.minimum(lengths, lengths[row]) + (broad + _LEAF * close) / TREES
        return np.asarray(paired / np.maximum(lengths, max(lengths[row], 1)))


@kernel()
def _pairs_in_leaves(ours: Array, members: Array, repeats: Array, edges: Ints, videos: int) -> Ints:
    """How many pairs each video can form with `ours`, a sorted list of leaves for each tree."""
    pairs = np.zeros(videos, np.int32)
    for tree in range(len(ours)):
        at = 0
        while at < ours.shape[1]:
            leaf, first = ours[tree, at], at
            while at < ours.shape[1] and ours[tree, at] == leaf:
                at += 1
            for place in range(np.uint64(edges[leaf]), np.uint64(edges[leaf + 1])):
                pairs[np.uint32(members[tree, place])] += repeats[tree, place] < at - first
    return pairs


@kernel(fastmath=True)
def _split_keys(points: Floats, order: Ints, cells: int, noise: Floats) -> Floats:
    """Project each cell's points on a random direction, turned toward where they spread."""
    keys, width = np.empty(len(order), np.float32), points.shape[1]
    direction = np.empty(width, np.float32)
    for cell in range(cells):
        low, high = len(order) * cell // cells, len(order) * (cell + 1) // cells
        direction[:] = 0
        for sample in range(min(_SAMPLES, high - low - 1)):
            one, other = order[low + sample], order[high - 1 - sample]
            along = np.float32(0)
            for axis in range(width):
                along += (points[one, axis] - points[other, axis]) * noise[cell, axis]
            for axis in range(width):
                direction[axis] += along * (points[one, axis] - points[other, axis])
        for place in range(low, high):
            key = np.float32(0)
            for axis in range(width):
                key += points[order[place], axis] * direction[axis]
            keys[place] = key
    return keys


def _edges(size: int, cells: int) -> Ints:
    return size * np.arange(cells + 1) // cells


def _likeness(points: Floats, order: Ints, cells: int, rng: np.random.Generator) -> Floats:
    edges = _edges(len(order), cells)
    sizes = np.diff(edges)[:, None]
    one = rng.integers(sizes, size=(cells, 4096 // cells))
    other = (one + 1 + rng.integers(np.maximum(sizes - 1, 1), size=one.shape)) % sizes
    gaps = points[order[edges[:-1, None] + one]] - points[order[edges[:-1, None] + other]]
    return np.asarray((1 / (1 + np.abs(gaps).mean(axis=2))).mean(axis=1))


def _tree(points: Floats, depth: int, rng: np.random.Generator) -> Ints:
    """An order of the points in which every cell, at every depth, is an equal stretch."""
    order = rng.permutation(len(points))
    for cells in (2**level for level in range(depth)):
        noise = rng.standard_normal((cells, points.shape[1]), np.float32)
        keys = _split_keys(points, order, cells, noise)
        cell = np.repeat(np.arange(cells), np.diff(_edges(len(order), cells)))
        # One integer sort does every cell: flipping bits makes floats sort as integers do.
        bits = keys.view(np.int32)
        rank = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
        order = order[np.argsort((cell << 32) + rank)]
    return order


def _repeats(members: Ints, edges: Ints) -> Ints:
    places = np.arange(len(members))
    is_first = np.diff(members, prepend=-1) != 0
    is_first[edges[:-1]] = True
    return np.minimum(places - np.maximum.accumulate(places * is_first), 255)


def build_index(series: Series, seed: int) -> Arrays:
    # Means over runs of four blocks are enough to tell cells apart.
    points = np.asarray(sum(series.values[:, start::4] for start in range(4)) / 4)
    # SimC is most sensitive among small changes, so split those finely.
    warped = np.arcsinh(points)
    size, videos = len(points), np.repeat(np.arange(len(series), dtype=np.int32), series.lengths)
    usual = size / np.count_nonzero(series.lengths)
    depth = int(np.log2(max(min(_LEAVES_PER_SIGNATURE * usual, size / 4), 1)))
    edges = _edges(size, 2**depth)
    leaves, members = np.empty((2, TREES, size), np.int32)
    repeats = np.empty((TREES, size), np.uint8)
    broad: list[list[tuple[Array, Floats]]] = [[] for _ in range(TREES)]

    def plant(trees: slice) -> None:
        for tree in range(TREES)[trees]:
            rng = np.random.default_rng([seed, tree])
            order = _tree(warped, depth, rng)
            leaves[tree, order] = np.repeat(np.arange(2**depth), np.diff(edges))
            members[tree] = videos[np.argsort(leaves[tree], kind="stable")]
            repeats[tree] = _repeats(members[tree], edges)
            for wanted, weight, power in _BROAD:
                cells = min(wanted, 2**depth)
                cell = leaves[tree].astype(np.int64) // (2**depth // cells)
                counts = np.bincount(cell * len(series) + videos, minlength=cells * len(series))
                worth = weight * _likeness(points, order, cells, rng) ** power
                broad[tree].append((counts.reshape(cells, -1), worth))

    in_threads(plant, TREES, 1_000 * size)
    levels = [level for tree in broad for level in tree]
    counts, worth = map(np.concatenate, zip(*levels, strict=True))
    counts = np.minimum(counts, 0xFFFF).astype(np.uint16)
    in_leaves: Arrays = {"leaves": leaves, "members": members, "repeats": repeats, "edges": edges}
    return {**in_leaves, "counts": counts, "worth": worth.astype(np.float32)}
