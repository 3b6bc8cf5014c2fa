"""The Earth Mover's Distance between cuboid signatures (Zhou et al., Eq. 1 to 3)."""

import numpy as np

from vidrec_lab.arrays import Floats
from vidrec_lab.compiled import kernel, prange
from vidrec_lab.content.cuboids import BLOCKS


def emd(values: Floats, weights: Floats, other_values: Floats, other_weights: Floats) -> float:
    """The least work that turns one signature into another (Eq. 1, 2), solved by POT.

    Values have shape (cuboids, q - 1). Moving a unit of weight costs the L1 distance.
    """
    import ot  # slow to import, and bigrams never need it

    cost = np.abs(values[:, None, :] - other_values[None, :, :]).sum(axis=2)
    return float(ot.emd2(weights, other_weights, cost.astype(np.float64)))


def sim_c(distance: Floats, scale: float = 1.0) -> Floats:
    """The similarity of two signatures (Eq. 3), with their EMD counted in `scale` grey levels."""
    return 1 / (1 + distance / scale)


@kernel(fastmath=True)
def fill_emd(first: Floats, second: Floats, out: Floats) -> None:
    """Between sorted, equally weighted values, EMD is the mean absolute difference."""
    for i in range(len(first)):
        for j in range(len(second)):
            total = np.float32(0)
            for block in range(BLOCKS):
                total += abs(first[i, block] - second[j, block])
            out[i, j] = total * np.float32(1 / BLOCKS)


@kernel(parallel=True)
def _sorted_emd_matrix(first: Floats, second: Floats) -> Floats:
    out = np.empty((len(first), len(second)), np.float32)
    for strip in prange((len(first) + 15) // 16):
        rows = slice(16 * strip, 16 * strip + 16)
        fill_emd(first[rows], second, out[rows])
    return out


def _as_cuboids(signature: Floats) -> tuple[Floats, Floats]:
    values, sizes = np.unique(signature.reshape(-1, BLOCKS).T, axis=0, return_counts=True)
    return values, sizes / BLOCKS


def emd_matrix(first: Floats, second: Floats) -> Floats:
    """The EMD between each row of `first` and of `second`, as `cuboids.signatures` makes them."""
    if first.shape[1] == BLOCKS:
        pair = (np.ascontiguousarray(rows, dtype=np.float32) for rows in (first, second))
        return np.asarray(_sorted_emd_matrix(*pair))
    ours, theirs = ([_as_cuboids(row) for row in rows] for rows in (first, second))
    distances = [emd(*one, *other) for one in ours for other in theirs]
    return np.array(distances, np.float32).reshape(len(first), len(second))
