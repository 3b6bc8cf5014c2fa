"""The arithmetic of AFFRF (Yang et al. 2007): attention fusion, and feedback on its weights."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats

GAMMA = 0.2


def attention_fusion(relevances: Floats, weights: Floats) -> Floats:
    """A weighted mean of n modalities, raised where one stands out from the rest (AFFRF).

        A = sum_i w_i R_i,   c = 1 / (2 (n - 1) + 0.2 n)
        fused = (A + c sum_i |n w_i R_i - A|) / (1 + c sum_i |1 - n w_i|)

    Args:
        relevances: Shape (n, ...). Each modality's scores R.
        weights: Shape (n,). The weights w, which add up to 1.

    Both videos here have a mean of 0.5, and the one with a strong modality wins:

    >>> attention_fusion(np.array([[0.5, 0.8], [0.5, 0.2]]), np.array([0.5, 0.5])).round(2).tolist()
    [0.5, 0.75]
    """
    n = len(weights)
    weighted = weights.reshape(-1, *[1] * (relevances.ndim - 1)) * relevances
    mean, c = weighted.sum(axis=0), 1 / (2 * (n - 1) + n * GAMMA)
    standing_out = np.abs(n * weighted - mean).sum(axis=0)
    return np.asarray((mean + c * standing_out) / (1 + c * np.abs(1 - n * weights).sum()))


def feedback(weights: Floats, clicked: Floats, skipped: Floats, rate: float = 0.5) -> Floats:
    """Move the weights toward the modalities that score clicked results above skipped ones.

    Args:
        weights: Shape (modalities,).
        clicked: Shape (modalities, clicked results). Each modality's scores for them.
        skipped: Shape (modalities, skipped results).
        rate: How far the weights move.

    >>> clicked, skipped = np.array([[0.9], [0.1]]), np.array([[0.1], [0.9]])
    >>> feedback(np.array([0.5, 0.5]), clicked, skipped).round(2).tolist()
    [0.88, 0.12]
    """
    if not clicked.size or not skipped.size:
        return weights
    spread = np.hstack([clicked, skipped]).std(axis=1) + 1e-9
    agreement = (clicked.mean(axis=1) - skipped.mean(axis=1)) / spread
    moved = weights * np.exp(rate * agreement)
    return np.asarray(moved / moved.sum())
