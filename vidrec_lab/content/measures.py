"""How alike two signature series are: kJ (Zhou et al., Eq. 4), DTW and ERP (5.3.1).

Each takes the matrix of EMDs between the two series. An empty series is like nothing.
"""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import kernel
from vidrec_lab.content.emd import sim_c

# Added to each pair, so that among matchings of equal weight the largest wins.
_PREFER_MORE_PAIRS = 1e-9
EXCERPT_POWER = 0.65


def matching(distances: Floats, scale: float = 1.0, threshold: float = np.inf) -> tuple[Ints, Ints]:
    """The one-to-one pairs of greatest total SimC, among those within an EMD of `threshold`."""
    allowed = distances <= threshold
    weights = np.where(allowed, sim_c(distances.astype(float), scale) + _PREFER_MORE_PAIRS, 0.0)
    rows, columns = linear_sum_assignment(weights, maximize=True)
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]


def kappa_j(distances: Floats, scale: float = 1.0, threshold: float = np.inf) -> float:
    """Eq. 4: the SimC of the matched pairs, over the size of the two series' union."""
    rows, columns = matching(distances, scale, threshold)
    if not len(rows):
        return 0.0
    matched = sim_c(distances[rows, columns].astype(float), scale).sum()
    return float(matched / (sum(distances.shape) - len(rows)))


def kappa_j_all_pairs(distances: Floats, scale: float = 1.0) -> float:
    """Eq. 4 read to the letter, summing every pair. It is unbounded, and long videos win."""
    return float(sim_c(distances, scale).sum() / sum(distances.shape)) if distances.size else 0.0


def excerpt_gain(first: Any, second: Any) -> Any:
    """What kJ is multiplied by to take back most of its penalty on unequal lengths (CSF+).

    With all of it taken back, a clip of a few seconds would match any long video by chance.
    """
    ratio = np.maximum(np.maximum(first, second), 1) / np.maximum(np.minimum(first, second), 1)
    return ratio**EXCERPT_POWER


@kernel()
def dtw(distances: Floats) -> float:
    """The total EMD along the cheapest warping path."""
    best = np.full(distances.shape[1] + 1, np.inf)
    best[0] = 0.0
    for i in range(distances.shape[0]):
        diagonal, best[0] = best[0], np.inf
        for j in range(distances.shape[1]):
            cheapest = min(diagonal, best[j], best[j + 1])
            diagonal, best[j + 1] = best[j + 1], distances[i, j] + cheapest
    return float(best[-1])


@kernel()
def erp(distances: Floats, row_gaps: Floats, column_gaps: Floats) -> float:
    """Edit distance with real penalty: skipping a signature costs its EMD from a still one."""
    best = np.zeros(distances.shape[1] + 1)
    for j in range(distances.shape[1]):
        best[j + 1] = best[j] + column_gaps[j]
    for i in range(distances.shape[0]):
        diagonal = best[0]
        best[0] += row_gaps[i]
        for j in range(distances.shape[1]):
            skip = min(best[j + 1] + row_gaps[i], best[j] + column_gaps[j])
            diagonal, best[j + 1] = best[j + 1], min(diagonal + distances[i, j], skip)
    return float(best[-1])
