"""The EMD between bigram signatures, sixteen at a time."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, read_only
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.fast.loops import LANES, aligned, emd_panel

_ROWS_IN_CACHE = 80


@kernel()
def emd_padded(first: Floats, second: Floats) -> Floats:
    """`emd_matrix`, with its last column repeated up to a multiple of `LANES`."""
    count, blocks = -(-len(second) // LANES), second.shape[1]
    out = aligned(len(first) * count * LANES, np.float32).reshape(len(first), count * LANES)
    panels = aligned(count * blocks * LANES, np.float32).reshape(count, blocks, LANES)
    for row in range(count * LANES):
        for block in range(blocks):
            panels[row // LANES, block, row % LANES] = second[min(row, len(second) - 1), block]
    for start in range(0, len(first), _ROWS_IN_CACHE):
        rows, lines = first[start : start + _ROWS_IN_CACHE], out[start:]
        for panel in range(count):
            emd_panel(rows, panels, lines, panel)
    return out


def emd_matrix(first: Floats, second: Floats) -> Floats:
    """What `emd.mean_difference` gives, in 32 bits."""
    padded = emd_padded(read_only(first, np.float32), read_only(second, np.float32))
    return np.asarray(padded[:, : len(second)])
