"""Video cuboid signatures (Zhou et al. 4.1), from the block means of keyframes."""

import numpy as np

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel

GRID = 8
BLOCKS = GRID * GRID
NORMAL_SIZE, NOISE_FLOOR = 10.0, 4.0  # grey levels


@kernel()
def merge_blocks(reference: Floats, tolerance: float) -> Ints:
    """Label each block by its region: neighbours join if their means are within `tolerance`.

    `reference` and the result have shape (64,): the blocks of one keyframe, row by row.
    """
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
            for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                r, c = block // GRID + down, block % GRID + right
                other = r * GRID + c
                if not (0 <= r < GRID and 0 <= c < GRID) or labels[other] >= 0:
                    continue
                if abs(reference[other] - reference[block]) <= tolerance:
                    labels[other], waiting[count] = regions, other
                    count += 1
        regions += 1
    return labels


def cuboids(gram: Floats, tolerance: float = 3.0) -> tuple[Floats, Floats]:
    """The cuboid signature of q consecutive keyframes (Zhou et al., Definition 1).

    Neighbouring blocks of the first keyframe merge into a region if they look alike. Each region,
    followed through the keyframes, is a cuboid (v, mu): its mean change and its share of the frame.

    Args:
        gram: Shape (q, 64). The mean grey level of each keyframe's 8 by 8 blocks, row by row.
        tolerance: The most that two merging blocks may differ, in grey levels.

    Returns:
        v, of shape (cuboids, q - 1), and mu, of shape (cuboids,).

    The dark top quarter of a frame brightens by 4, and the rest stays as it is:

    >>> v, mu = cuboids(np.repeat([[10.0, 90.0], [14.0, 90.0]], [16, 48], axis=1))
    >>> v.tolist(), mu.tolist()
    ([[4.0], [0.0]], [0.25, 0.75])
    """
    labels = merge_blocks(np.ascontiguousarray(gram[0], dtype=np.float32), tolerance)
    changes = np.diff(gram, axis=0)
    sizes = np.bincount(labels)
    return np.array([np.bincount(labels, step) / sizes for step in changes]).T, sizes / BLOCKS


def gram_starts(shot: Ints, q: int) -> Ints:
    """The keyframes that start q consecutive ones within a shot."""
    return np.flatnonzero(shot[: max(len(shot) - q + 1, 0)] == shot[q - 1 :])


def signatures(blocks: Floats, starts: Ints, q: int = 2, tolerance: float = 3.0) -> Array:
    """A video's signatures, stored so that each is a row of equal length.

    A cuboid of m blocks appears m times, which stands for its weight m / 64. Bigrams give 64
    sorted values. Longer grams give q - 1 runs of 64, one for each step.

    Args:
        blocks: Shape (keyframes, 64). The mean grey level of each block.
        starts: Shape (signatures,). The first keyframe of each, as `gram_starts` gives them.
        q: The keyframes in a signature.
        tolerance: As for `cuboids`.

    Returns:
        Shape (signatures, 64 * (q - 1)).

    >>> blocks = np.repeat([[10.0, 90.0], [14.0, 90.0]], [16, 48], axis=1)
    >>> signatures(blocks, np.array([0]))[0, 46:50].tolist()
    [0.0, 0.0, 4.0, 4.0]
    """
    rows = np.empty((len(starts), q - 1, BLOCKS), np.float32)
    places = (np.arange(BLOCKS) + 0.5) / BLOCKS
    for row, start in zip(rows, starts, strict=True):
        v, mu = cuboids(blocks[start : start + q], float(tolerance))
        row[:] = v[mu.cumsum().searchsorted(places * mu.sum())].T
    return np.sort(rows[:, 0]) if q == 2 else rows.reshape(len(starts), (q - 1) * BLOCKS)


def normalised(signatures: Floats) -> Floats:
    """Signatures of about one size, so that a change of contrast leaves them as they were (CSF+).

    The floor keeps the noise of a still shot from being blown up to that size.
    """
    magnitude = np.abs(signatures).mean(axis=1, keepdims=True)
    return np.asarray(signatures * (NORMAL_SIZE / (magnitude + NOISE_FLOOR)), np.float32)
