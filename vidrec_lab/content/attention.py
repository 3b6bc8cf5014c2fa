"""The arithmetic of AFFRF (Yang et al. 2007): attention fusion, and feedback on its weights."""

import numpy as np

from vidrec_lab.arrays import Floats

GAMMA = 0.2


def attention_fusion(relevances: Floats, weights: Floats) -> Floats:
    """A weighted mean over the first axis, raised where one modality stands out from the rest."""
    n = len(weights)
    weighted = weights.reshape(-1, *[1] * (relevances.ndim - 1)) * relevances
    mean, c = weighted.sum(axis=0), 1 / (2 * (n - 1) + n * GAMMA)
    standing_out = np.abs(n * weighted - mean).sum(axis=0)
    return np.asarray((mean + c * standing_out) / (1 + c * np.abs(1 - n * weights).sum()))


def feedback(weights: Floats, clicked: Floats, skipped: Floats, rate: float = 0.5) -> Floats:
    """Move the weights toward the modalities that score clicked results above skipped ones.

    `clicked` and `skipped` hold a row of relevances per modality.
    """
    if not clicked.size or not skipped.size:
        return weights
    spread = np.hstack([clicked, skipped]).std(axis=1) + 1e-9
    agreement = (clicked.mean(axis=1) - skipped.mean(axis=1)) / spread
    moved = weights * np.exp(rate * agreement)
    return np.asarray(moved / moved.sum())
