"""The Earth Mover's Distance between cuboid signatures (Zhou et al., Eq. 1 to 3)."""

import numpy as np

from vidrec_lab.arrays import Floats
from vidrec_lab.compiled import in_threads, kernel
from vidrec_lab.content.cuboids import BLOCKS
from vidrec_lab.content.simd import DEPTH, LANES, emd_tile

_PANELS_IN_CACHE = 64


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


@kernel()
def as_panels(signatures: Floats) -> Floats:
    """The signatures in groups of `LANES`, each group block by block, padded with zeros."""
    panels = np.zeros((-(-len(signatures) // LANES), signatures.shape[1], LANES), np.float32)
    for row in range(len(signatures)):
        for block in range(signatures.shape[1]):
            panels[row // LANES, block, row % LANES] = signatures[row, block]
    return panels


@kernel()
def fill_emd(signatures: Floats, panels: Floats, out: Floats) -> None:
    """Between sorted, equally weighted values, EMD is the mean absolute difference.

    `out` has a row per signature and a column per lane of the panels.
    """
    for first in range(0, len(panels), _PANELS_IN_CACHE):
        for row in range(0, len(signatures), DEPTH):
            for panel in range(first, min(first + _PANELS_IN_CACHE, len(panels))):
                emd_tile(signatures, panels, out, row, panel)


@kernel()
def emd_padded(first: Floats, second: Floats) -> Floats:
    """`emd_matrix` on one thread, with its columns padded to a multiple of `LANES`."""
    panels = as_panels(second)
    out = np.empty((len(first), len(panels) * LANES), np.float32)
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
    """The EMD between each row of `first` and of `second`, as `cuboids.signatures` makes them."""
    if first.shape[1] == BLOCKS:
        return _sorted_emd_matrix(first, second)
    ours, theirs = ([_as_cuboids(row) for row in rows] for rows in (first, second))
    distances = [emd(*one, *other) for one in ours for other in theirs]
    return np.array(distances, np.float32).reshape(len(first), len(second))
