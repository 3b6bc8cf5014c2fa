"""The kit's own index: estimate kJ from the cells that two videos' signatures share.

Random trees halve the signatures again and again. Near the root, cells say how many signatures
two videos can pair at all; at the leaves, which pairs are very close. kJ needs both.
"""

from dataclasses import dataclass

import numpy as np

from vidrec_lab.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.cache import cached
from vidrec_lab.compiled import in_threads, kernel
from vidrec_lab.content.emd import read_only
from vidrec_lab.content.scan import coarse
from vidrec_lab.content.series import Series

VERSION = 2
TREES = 12
BROAD_DEPTH = 4
LEAF_SIZE = 32
_SAMPLES = 48
# What a signature paired at all, in a broad cell and in a leaf adds to kJ. Fitted by least
# squares to exact scores on a collection that no benchmark uses.
_ANY, _BROAD, _LEAF = 0.07, 0.6, 0.55


@dataclass(frozen=True)
class CellIndex:
    """Per tree: each signature's leaf, and the videos of each leaf's signatures in a row."""

    leaves: Array  # (trees, signatures)
    members: Array  # (trees, signatures), leaf after leaf; leaves are equally large
    leaf_likeness: Floats  # (trees, leaves): the usual SimC within a cell
    broad_counts: Array  # (trees, broad cells, videos)
    broad_likeness: Floats  # (trees, broad cells)

    @classmethod
    def of(cls, series: Series, seed: int = 0) -> "CellIndex":
        return cls(**cached("cells", [VERSION, series.key, seed], lambda: _build(series, seed)))

    def estimate(self, series: Series, row: int) -> Floats:
        """Roughly the kJ of the video at `row` with each video."""
        lengths = series.lengths
        broad = np.zeros(len(series), np.float32)
        counts = self.broad_counts.reshape(-1, len(series))
        _add_broad(counts, self.broad_likeness.ravel(), row, broad)
        close = np.zeros(len(series), np.float32)
        for tree, leaves in enumerate(self.leaves):
            ours = np.sort(leaves[series.span(row)])
            _add_leaves(ours, self.members[tree], self.leaf_likeness[tree], close)
        paired = _ANY * np.minimum(lengths, lengths[row])
        paired += (_BROAD * broad + _LEAF * close) / len(self.leaves)
        return np.asarray(paired / np.maximum(lengths, max(lengths[row], 1)))


@kernel(fastmath=True)
def _add_broad(counts: Array, likeness: Floats, row: int, out: Floats) -> None:
    for cell in range(len(counts)):
        ours = counts[cell, row]
        for video in range(len(out)):
            out[video] += likeness[cell] * min(ours, counts[cell, video])


@kernel()
def _add_leaves(ours: Array, members: Array, likeness: Floats, out: Floats) -> None:
    """Each video gains a leaf's likeness once for each pair that it can form there."""
    at = 0
    while at < len(ours):
        leaf, first = np.int64(ours[at]), at
        while at < len(ours) and ours[at] == leaf:
            at += 1
        previous, repeats = -1, 0
        for place in range(
            len(members) * leaf // len(likeness), len(members) * (leaf + 1) // len(likeness)
        ):
            repeats = repeats + 1 if members[place] == previous else 1
            previous = members[place]
            if repeats <= at - first:
                out[previous] += likeness[leaf]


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
    one = rng.integers(sizes, size=(cells, max(_SAMPLES // 2, 4096 // cells)))
    other = (one + 1 + rng.integers(np.maximum(sizes - 1, 1), size=one.shape)) % sizes
    gaps = points[order[edges[:-1, None] + one]] - points[order[edges[:-1, None] + other]]
    return np.asarray((1 / (1 + np.abs(gaps).mean(axis=2))).mean(axis=1))


def _tree(points: Floats, depth: int, rng: np.random.Generator) -> Ints:
    """An order of the points in which every cell, at every depth, is an equal stretch."""
    order = rng.permutation(len(points))
    for cells in 2 ** np.arange(depth):
        noise = rng.standard_normal((cells, points.shape[1]), np.float32)
        keys = _split_keys(points, order, cells, noise)
        cell = np.repeat(np.arange(cells), np.diff(_edges(len(order), cells)))
        # One integer sort does every cell: flipping bits makes floats sort as integers do.
        bits = keys.view(np.int32)
        rank = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
        order = order[np.argsort((cell << 32) + rank)]
    return order


def _build(series: Series, seed: int) -> Arrays:
    points = coarse(read_only(series.values))
    # SimC is most sensitive among small changes, so split those finely.
    warped = np.arcsinh(points)
    size, videos = len(points), np.repeat(np.arange(len(series), dtype=np.int32), series.lengths)
    depth = int(np.log2(max(size / LEAF_SIZE, 1)))
    leaves, broad = 2**depth, 2 ** min(depth, BROAD_DEPTH)
    index = {
        "leaves": np.empty((TREES, size), np.int32),
        "members": np.empty((TREES, size), np.int32),
        "leaf_likeness": np.empty((TREES, leaves), np.float32),
        "broad_counts": np.empty((TREES, broad, len(series)), np.float32),
        "broad_likeness": np.empty((TREES, broad), np.float32),
    }

    def plant(trees: slice) -> None:
        for tree in range(TREES)[trees]:
            rng = np.random.default_rng([seed, tree])
            order, leaf = _tree(warped, depth, rng), index["leaves"][tree]
            leaf[order] = np.repeat(np.arange(leaves), np.diff(_edges(size, leaves)))
            index["members"][tree] = videos[np.argsort(leaf, kind="stable")]
            cell = leaf.astype(np.int64) // (leaves // broad)
            counts = np.bincount(cell * len(series) + videos, minlength=broad * len(series))
            index["broad_counts"][tree] = counts.reshape(broad, -1)
            index["leaf_likeness"][tree] = _likeness(points, order, leaves, rng)
            index["broad_likeness"][tree] = _likeness(points, order, broad, rng)

    in_threads(plant, TREES, 1_000 * size)
    return index
