"""AUC: how often a pair that people liked scores above one that they did not."""

import numpy as np
from scipy.stats import rankdata

from vidrec_lab.algorithms.arrays import Array, Floats, Ints


def auc(scores: Floats, good: Array) -> float:
    """The chance that a good pair outscores a bad one, ties counting half; NaN without both.

    >>> auc(np.array([0.9, 0.5, 0.5, 0.1]), good=np.array([True, True, False, False]))
    0.875
    """
    return float(_placements(scores, good)[good].mean()) if 0 < good.sum() < len(good) else np.nan


def _placements(scores: Floats, good: Array) -> Floats:
    """For each pair, the share of the pairs of the other kind that it is rightly ordered with."""
    below = rankdata(scores)
    for kind in good, ~good:
        below[kind] = (below[kind] - rankdata(scores[kind])) / (~kind).sum()
    return np.where(good, below, 1 - below)


def auc_of_each_query(scores: Floats, good: Array, query: Ints, queries: int) -> Floats:
    """The AUC among each query's own pairs; NaN for a query that lacks good or bad ones."""
    order = np.argsort(query, kind="stable")
    groups = np.split(order, np.searchsorted(query[order], np.arange(1, queries)))
    return np.array([auc(scores[pairs], good[pairs]) for pairs in groups])


def overall_auc_by_query(scores: Floats, good: Array, query: Ints, queries: int) -> Floats:
    """The AUC of all pairs together, spread over the queries so that their mean is that AUC.

    Each query gets the AUC plus its pairs' influence on it (DeLong et al. 1988). Resampling these
    values is then, to first order, resampling whole queries, and paired tests hold too. A single
    value may lie outside 0 to 1, and means nothing alone.
    """
    if np.isnan(whole := auc(scores, good)):
        return np.full(queries, np.nan)
    influence = (_placements(scores, good) - whole) / np.where(good, good.sum(), (~good).sum())
    asked = np.bincount(query, minlength=queries) > 0
    return np.where(asked, whole + asked.sum() * np.bincount(query, influence, queries), np.nan)


PAIR_METRICS = {"AUC": overall_auc_by_query, "query-AUC": auc_of_each_query}
