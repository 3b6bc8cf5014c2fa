"""The dynamic expansion degree, and the number of cliques that it suggests (Wu et al. 3.2)."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints

SHORTEST_TROUGH = 2


def dex(new: Ints, known: Ints) -> Floats:
    """How fast a breadth-first walk expands at each page that it reads (Wu et al., Eq. 6).

        Dex = #N_new / (1 + #N_pre)

    Args:
        new: #N_new, each page's links to videos that were not yet discovered, shape (videos,).
        known: #N_pre, its links to videos that were, shape (videos,).

    Returns:
        Dex, shape (videos,).

    Example:
        >>> dex(new=np.array([4, 1, 0]), known=np.array([0, 3, 4]))
        array([4.  , 0.25, 0.  ])
    """
    return new / (1 + known)


def troughs(curve: Floats, median: bool = False) -> Ints:
    """Find the runs of two or more videos below a Dex curve's mean, or its `median`.

    Wu et al. take their number as K, the number of cliques.

    Returns:
        The start and the stop of each run, shape (troughs, 2).

    Example:
        >>> troughs(np.array([9, 0, 1, 9, 0, 9, 1, 0])).tolist()
        [[1, 3], [6, 8]]
    """
    below = curve < (np.median(curve) if median else curve.mean())
    runs = np.flatnonzero(np.diff(below, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= SHORTEST_TROUGH]
