"""The LSB forest, and the order in which Figure 6 of Zhou et al. meets its candidates."""

from dataclasses import dataclass

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Arrays, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel

PROJECTIONS, BITS = 6, 10


def embed(signatures: Floats) -> Floats:
    """Points whose L1 distance is the EMD. Sorted signatures give that exactly."""
    return np.asarray(signatures / signatures.shape[1])


def z_order(cells: Ints) -> Ints:
    """One key per row of cell numbers: their bits interleaved, the most significant first."""
    values = np.arange(2**BITS)
    spread = sum(((values >> bit) & 1) << (bit * PROJECTIONS) for bit in range(BITS))
    places = np.arange(PROJECTIONS)[::-1]
    return np.asarray((np.asarray(spread)[cells] << places).sum(axis=1))


def _keys(signatures: Floats, directions: Floats, low: Floats, width: Floats) -> Ints:
    projected = signatures @ embed(directions.T).T
    return z_order(np.clip((projected - low) / width, 0, 2**BITS - 1).astype(np.int64))


@dataclass(frozen=True)
class Forest:
    """Per tree: Cauchy projections cut into cells, and every signature's Z-order key, sorted.

    A sorted array stands in for the leaves of a B+-tree.
    """

    directions: Floats
    low: Floats
    width: Floats
    keys: Ints
    videos: Ints  # whose signature each key is

    def candidates(
        self, query: Floats, row: int, social: Ints, videos: int, budget: int, whole_rounds: bool
    ) -> Ints:
        """Figure 6, lines 4 to 8: distinct videos other than `row`, until there are `budget`.

        Each round takes the next video of the ranking `social`, and for each signature of the
        query the entry with the next longest common prefix.
        """
        trees = zip(self.directions, self.low, self.width, strict=True)
        ours = np.array([_keys(query, *tree) for tree in trees])
        starts = np.array([keys.searchsorted(k) for keys, k in zip(self.keys, ours, strict=True)])
        seen = np.zeros(videos, dtype=bool)
        seen[row] = True
        social = np.array(social, np.int64)
        return np.asarray(
            _walk(self.keys, self.videos, ours, starts, social, seen, budget, whole_rounds)
        )


def plant(values: Floats, lengths: Ints, trees: int = 4, seed: int = 0) -> Arrays:
    """The arrays of a `Forest`.

    Args:
        values: Shape (signatures, 64). All the videos' signatures, video after video.
        lengths: Shape (videos,). How many of them each video has.
        trees: The number of trees.
        seed: For the random projections.

    Of three videos, the last is a copy of the first, and so is its first candidate:

    >>> values = np.repeat([[1.0], [50.0], [1.0]], 64, axis=1)
    >>> forest = Forest(**plant(values, np.array([1, 1, 1])))
    >>> forest.candidates(values[:1], 0, [], videos=3, budget=1, whole_rounds=False).tolist()
    [2]
    """
    rng = np.random.default_rng(seed)
    directions = rng.standard_cauchy((trees, values.shape[1], PROJECTIONS)).astype(np.float32)
    sample = embed(values[:: len(values) // 20_000 + 1]) @ directions
    low, high = np.percentile(sample, [0.5, 99.5], axis=1)
    # A random shift keeps the crowd of nearly still signatures off the grid's middle line.
    span = np.maximum(high - low, 1e-6)
    low, width = low - span * rng.random(span.shape), 2 * span / 2**BITS
    owners = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    keys = np.empty((trees, len(values)), np.int64)
    videos = np.empty((trees, len(values)), np.int32)
    for tree in range(trees):
        unsorted = _keys(values, directions[tree], low[tree], width[tree])
        order = np.argsort(unsorted, kind="stable")
        keys[tree], videos[tree] = unsorted[order], owners[order]
    return {"directions": directions, "low": low, "width": width, "keys": keys, "videos": videos}


@kernel()
def _walk(
    keys: Ints,
    videos: Ints,
    ours: Ints,
    right: Ints,
    social: Ints,
    seen: Array,
    budget: int,
    whole_rounds: bool,
) -> Ints:
    left, found = right - 1, np.empty(len(seen), np.int64)
    count, turn, going = 0, 0, True
    while going and count < min(budget, len(seen) - 1):
        going = turn < len(social)
        if going and not seen[social[turn]]:
            seen[social[turn]], found[count] = True, social[turn]
            count += 1
        turn += 1
        for signature in range(ours.shape[1]):
            # The smaller the XOR of two keys, the longer their common prefix.
            least, best_tree, best_at = 1 << 62, -1, -1
            for tree in range(len(keys)):
                for at in (left[tree, signature], right[tree, signature]):
                    if 0 <= at < keys.shape[1] and keys[tree, at] ^ ours[tree, signature] < least:
                        least, best_tree, best_at = keys[tree, at] ^ ours[tree, signature], tree, at
            if best_tree < 0:
                continue
            going = True
            if best_at == left[best_tree, signature]:
                left[best_tree, signature] -= 1
            else:
                right[best_tree, signature] += 1
            if not seen[videos[best_tree, best_at]]:
                seen[videos[best_tree, best_at]], found[count] = True, videos[best_tree, best_at]
                count += 1
    return found[: count if whole_rounds else min(count, budget)]
