"""Video cuboid signatures (Zhou et al. 4.1), from the block means of keyframes."""

import numpy as np

from vidrec_lab.arrays import Array, Floats, Ints
from vidrec_lab.compiled import kernel

GRID = 8
BLOCKS = GRID * GRID
NORMAL_SIZE, NOISE_FLOOR = 10.0, 4.0  # grey levels


@kernel()
def merge_blocks(reference: Floats, tolerance: float) -> Ints:
    """Label each block by its region: neighbours join if their means are within `tolerance`."""
    labels = np.full(BLOCKS, -1, np.int64)
    waiting = np.empty(BLOCKS, np.int64)
    regions = 0
    for seed in range(BLOCKS):
        if labels[seed] >= 0:
            continue
        labels[seed], waiting[0], count = regions, seed, 1
        while count:
            count -= 1
            block = waiting[count]
            row, column = block // GRID, block % GRID
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                other = r * GRID + c
                if not (0 <= r < GRID and 0 <= c < GRID) or labels[other] >= 0:
                    continue
                if abs(reference[other] - reference[block]) <= tolerance:
                    labels[other], waiting[count] = regions, other
                    count += 1
        regions += 1
    return labels


def cuboids(gram: Floats, tolerance: float = 3.0) -> tuple[Floats, Floats]:
    """The pairs (v, mu) of Definition 1 for q keyframes of shape (q, 64).

    Returns each cuboid's q - 1 changes in grey level, and its share of the frame.
    """
    labels = merge_blocks(np.ascontiguousarray(gram[0], dtype=np.float32), tolerance)
    changes = np.diff(gram, axis=0)
    values = [changes[:, labels == region].mean(axis=1) for region in range(labels.max() + 1)]
    return np.array(values), np.bincount(labels) / BLOCKS


def gram_starts(shot: Ints, q: int) -> Ints:
    """The keyframes that start q consecutive ones within a shot."""
    return np.flatnonzero(shot[: max(len(shot) - q + 1, 0)] == shot[q - 1 :])


@kernel()
def _block_values(blocks: Floats, starts: Ints, q: int, tolerance: float) -> Floats:
    values = np.empty((len(starts), q - 1, BLOCKS), np.float32)
    for gram, start in enumerate(starts):
        labels = merge_blocks(blocks[start], tolerance)
        for step in range(q - 1):
            totals, sizes = np.zeros(BLOCKS), np.zeros(BLOCKS)
            for block in range(BLOCKS):
                change = blocks[start + step + 1, block] - blocks[start + step, block]
                totals[labels[block]] += change
                sizes[labels[block]] += 1
            for block in range(BLOCKS):
                values[gram, step, block] = totals[labels[block]] / sizes[labels[block]]
    return values


def signatures(blocks: Floats, starts: Ints, q: int = 2, tolerance: float = 3.0) -> Array:
    """One row per q-gram, holding for each block the value of its cuboid.

    A cuboid of m blocks appears m times, which stands for its weight m / 64. Bigrams give 64
    sorted values; longer grams give q - 1 runs of 64, in block order.
    """
    values = _block_values(np.ascontiguousarray(blocks, dtype=np.float32), starts, q, tolerance)
    rows = values.reshape(len(starts), (q - 1) * BLOCKS)
    return np.sort(rows, axis=1) if q == 2 else rows


def normalised(signatures: Floats) -> Floats:
    """Signatures of about one size, so that a change of contrast leaves them as they were (CSF+).

    The floor keeps the noise of a still shot from being blown up to that size.
    """
    magnitude = np.abs(signatures).mean(axis=1, keepdims=True)
    return np.asarray(signatures * (NORMAL_SIZE / (magnitude + NOISE_FLOOR)), np.float32)
