"""The Earth Mover's Distance between cuboid signatures (Zhou et al., Eq. 1 to 3)."""

from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS


def emd(first: Floats, second: Floats) -> Floats:
    """The least work that turns each signature of one video into each of another (Eq. 1 and 2).

        EMD = min over flows f of  sum_ij f_ij * |v_i - v'_j|

    The flows out of a cuboid add up to its weight, and so do those into one. In the paper's
    bigrams each v is one number. The best flow then pairs the sorted values in order, and no solver
    is needed.

    Args:
        first: Shape (n, 64 * (q - 1)), as `cuboids.signatures` makes it.
        second: Shape (m, 64 * (q - 1)).

    Returns:
        Shape (n, m), in grey levels.

    Half of a frame brightens by 4 grey levels, and three other frames stay as they are:

    >>> emd(np.repeat([[0.0, 4.0]], 32, axis=1), np.zeros((3, 64))).tolist()
    [[2.0, 2.0, 2.0]]
    """
    if first.shape[1] == BLOCKS:
        distances = mean_difference(first, second)
    else:
        ours, theirs = ([_as_cuboids(row) for row in rows] for rows in (first, second))
        distances = np.array([transport(*one, *other) for one in ours for other in theirs])
    return distances.reshape(len(first), len(second))


def mean_difference(first: Floats, second: Floats) -> Floats:
    """The mean absolute difference of each row of `first`, (n, d), from each of `second`, (m, d).

    >>> mean_difference(np.array([[1.0, 5.0]]), np.array([[1.0, 5.0], [0.0, 8.0]])).tolist()
    [[0.0, 2.0]]
    """
    from scipy.spatial.distance import cdist  # slow to import

    return np.asarray(cdist(first, second, "cityblock") / first.shape[1])


def _as_cuboids(signature: Floats) -> tuple[Floats, Floats]:
    values, sizes = np.unique(signature.reshape(-1, BLOCKS).T, axis=0, return_counts=True)
    return values, sizes / BLOCKS


def transport(v: Floats, mu: Floats, other_v: Floats, other_mu: Floats) -> float:
    """Eq. 1 and 2 as the linear programme that they are, for grams of any length. POT solves it.

    Args:
        v: Shape (n, q - 1). Each cuboid's changes in grey level, as `cuboids.cuboids` gives them.
        mu: Shape (n,). Each cuboid's share of the frame; the shares add up to 1.
        other_v: Shape (m, q - 1). The same for the other signature.
        other_mu: Shape (m,).

    >>> transport(np.array([[0.0], [4.0]]), np.array([0.5, 0.5]), np.zeros((1, 1)), np.ones(1))
    2.0
    """
    import ot  # slow to import

    cost = np.abs(v[:, None, :] - other_v[None, :, :]).sum(axis=2)
    return float(ot.emd2(mu, other_mu, cost.astype(np.float64)))


def sim_c(distance: Any, scale: float = 1.0) -> Any:
    """The similarity of two signatures (Zhou et al., Eq. 3).

        SimC = 1 / (1 + EMD / scale)

    Args:
        distance: EMDs in grey levels, of any shape.
        scale: The EMD at which SimC is one half. The paper has no such unit, which amounts to 1.

    >>> sim_c(np.array([0.0, 1.0, 3.0])).tolist()
    [1.0, 0.5, 0.25]
    """
    return 1 / (1 + distance / scale)
