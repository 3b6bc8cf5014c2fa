"""The measures of Wu et al. 5.1, and how evenly lists spread over a catalogue."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.metrics import GOOD
from vidrec_lab.recommenders.runs import Run
from vidrec_lab.support.errors import InputError

LTS, LISTED = "LTS", "videos listed"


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
        raise InputError(f"mainstream must be a share between 0 and 1, not {mainstream}")
    ranked = np.sort(views[~np.isnan(views)])[::-1]
    top = int(np.ceil(round(mainstream * len(ranked), 9)))
    least = ranked[top - 1] if top else np.inf
    return np.where(np.isnan(views), np.nan, (views < least) | (views == 0))


def long_tail_strength(lists: Run, views: pd.Series, mainstream: float = 0.1) -> pd.DataFrame:
    """The share of each list R that lies in the long tail NM (Wu et al., Eq. 8).

        LTS = |R ∩ NM| / |R|

    Args:
        lists: A run. A video with unknown views is left out, and an empty list scores NaN.
        views: The views of every video in the collection, indexed by video id.
        mainstream: The most viewed share of the collection, as in `long_tail`.

    Returns:
        A row for each method and query, in the form that `vl.evaluate` gives.

    Example:
        >>> table = pd.DataFrame({"method": "m", "query": "a", "rank": [1, 2], "video": ["b", "c"]})
        >>> lists, views = Run(table, {"m": ""}, ["a"], top=2), pd.Series({"a": 1, "b": 9, "c": 2})
        >>> long_tail_strength(lists, views, mainstream=0.3)
          method query  value metric  cutoff  mainstream
        0      m     a    0.5    LTS       2         0.3
    """
    in_tail = pd.Series(long_tail(views.to_numpy(float), mainstream), views.index)
    listed = lists.table.assign(value=in_tail.reindex(lists.table["video"]).to_numpy())
    asked = pd.MultiIndex.from_product([lists.methods, lists.queries], names=["method", "query"])
    shares = listed.groupby(["method", "query"])["value"].mean().reindex(asked).reset_index()
    return shares.assign(metric=LTS, cutoff=lists.top, mainstream=mainstream)


def list_means(lists: Ints, values: Array) -> Floats:
    """Each list's mean of the `values` of its places; NaN for a list with no known value.

    Both arguments have shape (queries, cut-off), and `lists` is padded with -1.
    """
    known = (lists >= 0) & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=1) / known.sum(axis=1))


def coverage(lists: Ints, catalogue: int) -> float:
    """The share of the catalogue that is in some list."""
    return len(np.unique(lists[lists >= 0])) / catalogue


def gini(lists: Ints, catalogue: int) -> float:
    """The Gini index of how often each video is listed: 0 if all equally, near 1 if one alone."""
    listed = np.sort(np.unique(lists[lists >= 0], return_counts=True)[1])
    times = np.pad(listed, (catalogue - len(listed), 0))
    balance = 2 * np.arange(1, catalogue + 1) - catalogue - 1
    return float(balance @ times / (catalogue * times.sum())) if times.any() else 0.0
