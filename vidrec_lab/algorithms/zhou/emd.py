"""The Earth Mover's Distance between cuboid signatures (Zhou et al., Eq. 1 to 3)."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.compiled import PLAIN, in_threads, kernel
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.fast.loops import LANES, aligned, emd_panel

_ROWS_IN_CACHE = 80


def emd(values: Floats, weights: Floats, other_values: Floats, other_weights: Floats) -> float:
    """The least work that turns one signature into another (Zhou et al., Eq. 1 and 2).

        EMD = min over flows f of  sum_ij f_ij * |v_i - v'_j|

    The flows out of cuboid i add up to its weight, and so do those into cuboid j. POT solves this.

    For bigrams (q = 2), `emd_matrix` runs in its place: it gives the same numbers from sorted
    values, with no solver. Set `VIDREC_LAB_PLAIN=emd` to run this function, or your edit of it.

    Args:
        values: Shape (n, q - 1). Each cuboid's changes in grey level.
        weights: Shape (n,). Each cuboid's share of the frame; the shares add up to 1.
        other_values: Shape (m, q - 1). The same for the other signature.
        other_weights: Shape (m,).

    Half of a frame brightens by 4 grey levels, and another frame stays as it is:

    >>> emd(np.array([[0.0], [4.0]]), np.array([0.5, 0.5]), np.array([[0.0]]), np.array([1.0]))
    2.0
    """
    import ot  # slow to import, and bigrams never need it

    cost = np.abs(values[:, None, :] - other_values[None, :, :]).sum(axis=2)
    return float(ot.emd2(weights, other_weights, cost.astype(np.float64)))


def sim_c(distance: Floats, scale: float = 1.0) -> Floats:
    """The similarity of two signatures (Zhou et al., Eq. 3).

        SimC = 1 / (1 + EMD / scale)

    The search has a compiled copy of this formula. It checks that copy against this function
    first, so if you edit this one, yours runs. See `scan.Scanner`.

    Args:
        distance: EMDs in grey levels, of any shape.
        scale: The EMD at which SimC is one half. The paper has no such unit, which amounts to 1.

    >>> sim_c(np.array([0.0, 1.0, 3.0])).tolist()
    [1.0, 0.5, 0.25]
    """
    return 1 / (1 + distance / scale)


@kernel()
def as_panels(signatures: Floats) -> Floats:
    """The signatures in groups of `LANES`, block by block; the last one fills its group."""
    count, blocks = -(-len(signatures) // LANES), signatures.shape[1]
    panels = aligned(count * blocks * LANES, np.float32).reshape(count, blocks, LANES)
    for row in range(count * LANES):
        for block in range(blocks):
            panels[row // LANES, block, row % LANES] = signatures[
                min(row, len(signatures) - 1), block
            ]
    return panels


@kernel()
def fill_emd(signatures: Floats, panels: Floats, out: Floats) -> None:
    """Between sorted, equally weighted values, EMD is the mean absolute difference.

    `out` has a row per signature and a column per lane of the panels.
    """
    for first in range(0, len(signatures), _ROWS_IN_CACHE):
        rows, lines = signatures[first : first + _ROWS_IN_CACHE], out[first:]
        for panel in range(len(panels)):
            emd_panel(rows, panels, lines, panel)


@kernel()
def emd_padded(first: Floats, second: Floats) -> Floats:
    """`emd_matrix` on one thread, with its columns padded to a multiple of `LANES`."""
    panels = as_panels(second)
    width = len(panels) * LANES
    out = aligned(len(first) * width, np.float32).reshape(len(first), width)
    fill_emd(first, panels, out)
    return out


def read_only(signatures: Floats) -> Floats:
    """The one array type that the kernels are compiled for, which is that of mapped files."""
    view = np.ascontiguousarray(signatures, dtype=np.float32).view()
    view.flags.writeable = False
    return view


def _sorted_emd_matrix(first: Floats, second: Floats) -> Floats:
    first, panels = read_only(first), as_panels(read_only(second))
    out = np.empty((len(first), len(panels) * LANES), np.float32)
    in_threads(lambda rows: fill_emd(first[rows], panels, out[rows]), len(first), out.size)
    return out[:, : len(second)]


def _as_cuboids(signature: Floats) -> tuple[Floats, Floats]:
    values, sizes = np.unique(signature.reshape(-1, BLOCKS).T, axis=0, return_counts=True)
    return values, sizes / BLOCKS


def emd_matrix(first: Floats, second: Floats) -> Floats:
    """The EMD between each signature of one video and each of another.

    Args:
        first: Shape (n, 64 * (q - 1)), as `cuboids.signatures` makes it.
        second: Shape (m, 64 * (q - 1)).

    Returns:
        Shape (n, m), in grey levels.

    >>> half_brightens = np.repeat([[0.0, 4.0]], 32, axis=1)
    >>> emd_matrix(half_brightens, np.zeros((3, 64))).tolist()
    [[2.0, 2.0, 2.0]]
    """
    if first.shape[1] == BLOCKS and "emd" not in PLAIN:
        return _sorted_emd_matrix(first, second)
    ours, theirs = ([_as_cuboids(row) for row in rows] for rows in (first, second))
    distances = [emd(*one, *other) for one in ours for other in theirs]
    return np.array(distances, np.float32).reshape(len(first), len(second))
