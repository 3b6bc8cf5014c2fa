"""How alike two signature series are: kJ (Zhou et al., Eq. 4), DTW and ERP (5.3.1).

Each takes the matrix of EMDs between the two series. The Chamfer similarity, which later work on
copies uses, stands beside them.
"""

from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou import emd

# Added to each pair, so that among matchings of equal weight the largest wins.
_PREFER_MORE_PAIRS = 1e-9
EXCERPT_POWER = 0.65


def matching(distances: Floats, scale: float = 1.0, threshold: float = np.inf) -> tuple[Ints, Ints]:
    """The one-to-one pairs of greatest total SimC, among those within an EMD of `threshold`.

    Zhou et al. speak of "matched" signatures without defining a match. This is the kit's reading.
    The arguments are those of `kappa_j`.

    Returns:
        The row and the column of each pair, both of shape (pairs,).

    >>> rows, columns = matching(np.array([[9.0, 0.0, 9.0], [1.0, 0.5, 9.0]]))
    >>> rows.tolist(), columns.tolist()
    ([0, 1], [1, 0])
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    allowed = distances <= threshold
    weights = np.where(allowed, emd.sim_c(distances.astype(float), scale) + _PREFER_MORE_PAIRS, 0.0)
    rows, columns = linear_sum_assignment(weights, maximize=True)
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]


def kappa_j(distances: Floats, scale: float = 1.0, threshold: float = np.inf) -> float:
    """The content relevance of two videos, whatever their order (Zhou et al., Eq. 4).

        kJ = (sum of SimC over the matched pairs) / (n + m - number of pairs)

    Args:
        distances: Shape (n, m). The EMD between each signature of one video and each of the other.
        scale: The unit of the EMD in `sim_c`.
        threshold: Signatures that are further apart than this are never matched.

    Returns:
        A score from 0 to 1. Two equal series score 1.

    Two pairs match here, with a SimC of 1 and of 0.5, and the union has three signatures:

    >>> kappa_j(np.array([[9.0, 0.0, 9.0], [1.0, 0.5, 9.0]]))
    0.5
    """
    rows, columns = matching(distances, scale, threshold)
    if not len(rows):
        return 0.0
    matched = emd.sim_c(distances[rows, columns].astype(float), scale).sum()
    return float(matched / (sum(distances.shape) - len(rows)))


def kappa_j_all_pairs(distances: Floats, scale: float = 1.0) -> float:
    """Zhou et al.'s Eq. 4 read to the letter: the SimC of every pair, over n + m.

    It has no upper limit, and long videos win. The arguments are those of `kappa_j`.

    >>> kappa_j_all_pairs(np.zeros((4, 4)))
    2.0
    """
    return float(emd.sim_c(distances, scale).sum() / max(sum(distances.shape), 1))


def chamfer(distances: Floats, scale: float = 1.0) -> float:
    """How well the second video covers the first, as in ViSiL (Kordopatis-Zilos et al. 2019).

        CS = mean over i of  max over j of  SimC(i, j)

    Several signatures may choose the same one, and what else the second video holds costs nothing.
    The arguments are those of `kappa_j`.

    >>> chamfer(np.array([[9.0, 0.0, 9.0], [9.0, 1.0, 9.0]]))
    0.75
    """
    return float(emd.sim_c(distances.min(axis=1), scale).sum() / len(distances))


def excerpt_gain(first: Any, second: Any) -> Any:
    """What kJ is multiplied by to take back most of its penalty on unequal lengths (CSF+).

    With all of it taken back, a clip of a few seconds would match any long video by chance.
    """
    ratio = np.maximum(np.maximum(first, second), 1) / np.maximum(np.minimum(first, second), 1)
    return ratio**EXCERPT_POWER


@kernel()
def dtw(distances: Floats) -> float:
    """Dynamic time warping: the total EMD along the cheapest path that keeps both videos' order.

        D(i, j) = EMD(i, j) + min(D(i - 1, j - 1), D(i - 1, j), D(i, j - 1))

    It is a rival of kJ in Zhou et al., section 5.3.1.

    Args:
        distances: Shape (n, m). The EMD between each signature of one video and each of the other.

    >>> dtw(np.array([[0.0, 1.0, 5.0], [4.0, 3.0, 1.0]]))
    2.0
    """
    best = np.full(distances.shape[1] + 1, np.inf)
    best[0] = 0.0
    for i in range(distances.shape[0]):
        diagonal, left = best[0], np.inf
        best[0] = left
        for j in range(distances.shape[1]):
            above = best[j + 1]
            left = distances[i, j] + min(diagonal, above, left)
            diagonal, best[j + 1] = above, left
    return float(best[-1])


@kernel()
def erp(distances: Floats, row_gaps: Floats, column_gaps: Floats) -> float:
    """Edit distance with real penalty: signatures are paired in order, or skipped at a cost.

        D(i, j) = min(D(i - 1, j - 1) + EMD(i, j), D(i - 1, j) + gap(i), D(i, j - 1) + gap(j))

    It is a rival of kJ in Zhou et al., section 5.3.1.

    Args:
        distances: Shape (n, m). The EMD between each signature of one video and each of the other.
        row_gaps: Shape (n,). The cost of skipping each signature: its EMD from a still one.
        column_gaps: Shape (m,). The same for the other video.

    >>> erp(np.array([[0.0, 2.0]]), np.array([1.0]), np.array([1.0, 3.0]))
    3.0
    """
    best = np.zeros(distances.shape[1] + 1)
    for j in range(distances.shape[1]):
        best[j + 1] = best[j] + column_gaps[j]
    for i in range(distances.shape[0]):
        diagonal, left = best[0], best[0] + row_gaps[i]
        best[0] = left
        for j in range(distances.shape[1]):
            above = best[j + 1]
            # `left` comes last, since it alone has to wait for the step before.
            left = min(diagonal + distances[i, j], above + row_gaps[i], left + column_gaps[j])
            diagonal, best[j + 1] = above, left
    return float(best[-1])


def relevance_of_cost(cost: float, signatures: int, scale: float = 1.0) -> float:
    """The result of `dtw` or `erp` as a relevance: the SimC of its cost per signature.

    Args:
        cost: The total EMD of an alignment.
        signatures: How many the two videos have together.
        scale: As for `sim_c`.

    >>> relevance_of_cost(12.0, signatures=4)
    0.25
    """
    return float(emd.sim_c(cost / signatures, scale))
