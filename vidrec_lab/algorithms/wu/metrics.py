"""The two measures of a list (Wu et al. 5.1)."""

from collections.abc import Sequence

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.metrics import GOOD


def average_precision(grades: Sequence[float] | Floats) -> float:
    """The average precision of one list (Wu et al., Eq. 7), as a metric for `vl.evaluate`.

        AP = 1 / N_r * sum over i = 1..N_r of i / (the position of the i-th related video)

    N_r counts the related videos that the list holds, so one hit at the top scores 1. A video is
    related if its grade is above 4, and a list without one scores 0.

    Args:
        grades: The grade of each listed video, in order, shape (list length,).

    Example:
        >>> average_precision([5, 1, 1, 5])
        0.75
    """
    positions = [position for position, grade in enumerate(grades, start=1) if grade > GOOD]
    ratios = [i / position for i, position in enumerate(positions, start=1)]
    return sum(ratios) / len(ratios) if ratios else 0.0


def long_tail(views: Floats, mainstream: float = 0.1) -> Floats:
    """Mark the videos that are not mainstream, which is the set NM of Wu et al.'s Eq. 8.

    Args:
        views: The number of views, shape (videos,).
        mainstream: The most viewed share of the videos. A video that ties with the last of them is
            mainstream too, and one that nobody viewed never is.

    Returns:
        1 in the long tail, 0 in the mainstream, and NaN where views are unknown, shape (videos,).

    Example:
        >>> long_tail(np.array([900, 5, np.nan, 70, 0]), mainstream=0.25)
        array([ 0.,  1., nan,  1.,  1.])
    """
    if not 0 < mainstream < 1:
        raise ValueError(f"mainstream must be a share between 0 and 1, not {mainstream}")
    ranked = np.sort(views[~np.isnan(views)])[::-1]
    top = int(np.ceil(round(mainstream * len(ranked), 9)))
    least = ranked[top - 1] if top else np.inf
    return np.where(np.isnan(views), np.nan, (views < least) | (views == 0))


def long_tail_strength(lists: Ints, in_tail: Floats) -> Floats:
    """The share of each list R that lies in the long tail NM (Wu et al., Eq. 8).

        LTS = |R ∩ NM| / |R|

    Args:
        lists: The listed videos, padded with -1, shape (queries, list length).
        in_tail: The marks of `long_tail`, shape (videos,). A video of unknown views is left out.

    Returns:
        LTS, or NaN for an empty list, shape (queries,).

    Example:
        >>> long_tail_strength(np.array([[0, 1, -1]]), in_tail=np.array([0.0, 1, 1]))
        array([0.5])
    """
    marks = np.where(lists >= 0, in_tail[lists], np.nan)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(marks, axis=1) / (~np.isnan(marks)).sum(axis=1))
