"""The quality of ranked lists: Zhou et al.'s Eq. 10 to 12, and today's usual measures.

Each metric takes many lists of one length n, and gives a value for each, shape (lists,). Their
mean over the queries is what a figure shows, and for average precision that is MAP (Eq. 12).
The two AUCs at the end take scattered pairs in place of lists.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats, Ints

WORST, BEST = 1.0, 5.0  # the ends of the paper's scale of grades
GOOD = 4.0  # AC and MAP want a grade above this; P, hit, recall and MRR want at least this


@dataclass(frozen=True)
class GradedLists:
    """Lists at one cut-off n. Make them with `graded`.

    Attributes:
        grades: The grade at each place, and 1 in an empty place, shape (lists, n).
        good: The places whose grade is 4 or more, shape (lists, n).
        very_good: The places whose grade is above 4, shape (lists, n).
        listed: How many judged videos each list holds, shape (lists,).
        length: n, times the share of the list's videos that are judged, shape (lists,).
        ideal: The best grades that each query allows, best first, shape (lists, n).
        relevant: How many good videos each query has, shape (lists,).
        most_hits: What average precision divides by, shape (lists,).
    """

    grades: Floats
    good: Array
    very_good: Array
    listed: Ints
    length: Floats
    ideal: Floats
    relevant: Ints
    most_hits: Array


def graded(
    grades: Floats,
    ideal: Floats,
    relevant: Ints | None = None,
    filled: Array | None = None,
    trec_eval: bool = False,
) -> GradedLists:
    """Prepare lists for the metrics below.

    An unjudged video is taken out of its list, which gets that much shorter. The places that a
    short list leaves empty shrink in step; else they would weigh more the less is judged.

    Args:
        grades: NaN for an unjudged video, and 1 in an empty place, shape (lists, n).
        ideal: The best grades that each query allows, best first, shape (lists, n).
        relevant: How many good videos each query has; by default those in `ideal`.
        filled: False in an empty place, shape (lists, n); by default there is none.
        trec_eval: If True, any grade above 1 is relevant, and AP divides by all such videos.

    Example:
        >>> lists = graded(np.array([[np.nan, 5, 2]]), ideal=np.array([[5, 5, 2]]))
        >>> lists.grades, lists.length
        (array([[5., 2., 1.]]), array([2.]))
    """
    count, n = grades.shape
    shown = np.full(count, n) if filled is None else filled.sum(axis=1)
    listed, length = shown, np.full(count, float(n))
    if (unjudged := np.isnan(grades)).any():
        listed = shown - unjudged.sum(axis=1)
        length = np.where(shown > 0, n * _ratio(listed, shown), n)
        judged_first = np.argsort(unjudged, axis=1, kind="stable")
        grades = np.take_along_axis(np.where(unjudged, WORST, grades), judged_first, axis=1)
    relevant = (ideal >= GOOD).sum(axis=1) if relevant is None else relevant
    if trec_eval:
        good, very_good, most_hits = grades > WORST, grades > WORST, relevant
    else:
        good, very_good = grades >= GOOD, grades > GOOD
        most_hits = np.minimum(length, (ideal > GOOD).sum(axis=1))
    return GradedLists(grades, good, very_good, listed, length, ideal, relevant, most_hits)


def _ratio(above: Array, below: Array) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


def average_rating(lists: GradedLists) -> Floats:
    """AR, the mean grade of a list (Zhou et al., Eq. 10a).

        AR = (r_1 + ... + r_n) / n

    Example:
        >>> average_rating(graded(np.array([[5, 4, 1, 2]]), ideal=np.array([[5, 5, 4, 2]])))
        array([3.])
    """
    return WORST + _ratio((lists.grades - WORST).sum(axis=1), lists.length)


def accuracy(lists: GradedLists) -> Floats:
    """AC, the share of a list that is graded above 4 (Zhou et al., Eq. 10b).

        AC = N / n

    Example:
        >>> accuracy(graded(np.array([[5, 4, 1, 2]]), ideal=np.array([[5, 5, 4, 2]])))
        array([0.25])
    """
    return _ratio((lists.grades > GOOD).sum(axis=1), lists.length)


def summed_precision(lists: GradedLists) -> Floats:
    """AP as it is printed, without a divisor (Zhou et al., Eq. 11).

        AP = sum over the ranks i of P(i) rel(i)

    P(i) is the precision of the first i places, and rel(i) is 1 for a grade above 4.
    """
    hits, ranks = lists.very_good, np.arange(1, lists.grades.shape[1] + 1)
    return np.asarray((hits.cumsum(axis=1) * hits) @ (1 / ranks))


def average_precision(lists: GradedLists) -> Floats:
    """Eq. 11 over the most hits that the list could have, so that a perfect list scores 1.

    Example:
        >>> average_precision(graded(np.array([[5, 1, 1, 5]]), ideal=np.array([[5, 5, 1, 1]])))
        array([0.75])
    """
    return _ratio(summed_precision(lists), lists.most_hits)


def average_precision_of_hits(lists: GradedLists) -> Floats:
    """Eq. 11 over the hits that the list has, which is Wu et al.'s Eq. 7."""
    return _ratio(summed_precision(lists), lists.very_good.sum(axis=1))


def precision(lists: GradedLists) -> Floats:
    """The share of a list's places that hold a good video."""
    return _ratio(lists.good.sum(axis=1), lists.length)


def precision_of_listed(lists: GradedLists) -> Floats:
    """The share of the listed videos that are good; NaN for an empty list."""
    return np.where(lists.listed > 0, _ratio(lists.good.sum(axis=1), lists.listed), np.nan)


def recall(lists: GradedLists) -> Floats:
    """The share of the query's good videos that are listed."""
    return _ratio(lists.good.sum(axis=1), lists.relevant)


def hit(lists: GradedLists) -> Floats:
    """1 if the list holds a good video, and else 0."""
    return np.asarray(lists.good.any(axis=1), dtype=float)


def reciprocal_rank(lists: GradedLists) -> Floats:
    """One over the rank of the first good video; 0 without one."""
    return np.asarray(hit(lists) / (lists.good.argmax(axis=1) + 1))


def ndcg(lists: GradedLists) -> Floats:
    """The gains, which are the grades less 1, over log2(rank + 1), as a share of the ideal's."""
    places = np.arange(lists.grades.shape[1])
    discounts, reached = 1 / np.log2(places + 2), np.clip(lists.length[:, None] - places, 0, 1)
    return _ratio((lists.grades - WORST) @ discounts, (reached * (lists.ideal - WORST)) @ discounts)


def judged_share(lists: GradedLists) -> Floats:
    """The share of the listed videos that have a grade; 1 for an empty list."""
    return lists.length / lists.grades.shape[1]


LIST_METRICS: dict[str, Callable[[GradedLists], Floats]] = {
    "AR": average_rating,
    "AC": accuracy,
    "MAP": average_precision,
    "P": precision,
    "P-listed": precision_of_listed,
    "nDCG": ndcg,
    "hit": hit,
    "recall": recall,
    "MRR": reciprocal_rank,
    "MAP-raw": summed_precision,
    "MAP-returned": average_precision_of_hits,
    "judged": judged_share,
}


def _placements(scores: Floats, good: Array, query: Ints) -> Floats:
    """For each pair, the share of its query's pairs of the other kind that are rightly ordered.

    Ties count half. The mean over the good pairs is the AUC.
    """
    both, alike = (pd.Series(scores).groupby(keys) for keys in (query, [query, good]))
    below = (both.rank() - alike.rank()) / (both.transform("size") - alike.transform("size"))
    return np.where(good, below, 1 - below)


def auc_of_each_query(scores: Floats, good: Array, query: Ints, queries: int) -> Floats:
    """The chance that a query's good pair outscores a bad one; NaN for a query without both.

    >>> auc_of_each_query(np.array([9, 5, 5, 1]), np.arange(4) < 2, np.zeros(4, int), queries=2)
    array([0.875,   nan])
    """
    placements = pd.Series(_placements(scores, good, query)[good])
    return np.asarray(placements.groupby(query[good]).mean().reindex(range(queries)))


def overall_auc_by_query(scores: Floats, good: Array, query: Ints, queries: int) -> Floats:
    """The AUC of all pairs together, spread over the queries so that their mean is that AUC.

    Each query gets the AUC plus its pairs' influence on it (DeLong et al. 1988). Resampling these
    values is then, to first order, resampling whole queries, and paired tests hold too. A single
    value may lie outside 0 to 1, and means nothing alone.
    """
    if not 0 < good.sum() < len(good):
        return np.full(queries, np.nan)
    placements = _placements(scores, good, np.zeros_like(query))
    whole = placements[good].mean()
    influence = (placements - whole) / np.where(good, good.sum(), (~good).sum())
    asked = np.bincount(query, minlength=queries) > 0
    return np.where(asked, whole + asked.sum() * np.bincount(query, influence, queries), np.nan)


PAIR_METRICS = {"AUC": overall_auc_by_query, "query-AUC": auc_of_each_query}
