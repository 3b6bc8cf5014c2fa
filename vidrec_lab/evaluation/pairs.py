"""AUC: how often a pair that people liked scores above one that they did not."""

import numpy as np
import pandas as pd

from vidrec_lab.algorithms.arrays import Array, Floats, Ints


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
