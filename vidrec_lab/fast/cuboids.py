"""The signatures of a whole video in one compiled pass."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou import cuboids
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS, merge_blocks
from vidrec_lab.fast.tested import stands_in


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


def signatures(blocks: Floats, starts: Ints, q: int = 2, tolerance: float = 3.0) -> Floats:
    """What `cuboids.signatures` gives. Longer grams than bigrams keep their blocks' order."""
    if not stands_in(cuboids.signatures, "zhou.cuboids.signatures@b18216cf4b35"):
        return cuboids.signatures(blocks, starts, q, tolerance)
    values = _block_values(np.array(blocks, np.float32, order="C"), starts, q, float(tolerance))
    return np.sort(values[:, 0]) if q == 2 else values.reshape(len(starts), (q - 1) * BLOCKS)
