"""Top-K over a budget of candidates, by the paper's index or by the kit's."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats
from vidrec_lab.algorithms.zhou.lsb import Forest, plant
from vidrec_lab.fast.cells import CellIndex
from vidrec_lab.fast.exact import Query, best_of
from vidrec_lab.fast.series import Series
from vidrec_lab.support.cache import cached


def forest_of(series: Series, seed: int = 0) -> Forest:
    """The paper's index of these signatures."""
    key = series.key and [series.key, seed]
    return Forest(**cached("lsb", key, lambda: plant(series.values, series.lengths, seed=seed)))


def figure6(query: Query, forest: Forest, budget: int, first_k: bool = False) -> Floats:
    """Eq. 9 for each candidate of Figure 6, and 0 for the other videos.

    The social scores in `query.bonus` came through the inverted files. With `first_k`, the round
    in which the budget is reached still finishes, as line 11 has it.
    """
    related, scores = np.flatnonzero(query.bonus), np.zeros(len(query.series))
    social = related[np.argsort(-query.bonus[related], kind="stable")]
    found = forest.candidates(query.signatures, query.row, social, len(scores), budget, first_k)
    scores[found] = query.scores(found)
    return scores


def by_cells(query: Query, index: CellIndex, budget: int, k: int) -> Floats:
    """Exact scores for what are very likely the k best of the videos with the highest estimates.

    With a budget that covers the collection, they are certain to be the k best.
    """
    content = index.estimate(query.series, query.row)
    content *= query.measure.gain(len(query.signatures), query.series.lengths)
    order = np.argsort(-(query.weight * content + query.bonus), kind="stable")
    return best_of(query, order[order != query.row][:budget], k, certain=budget >= len(order) - 1)
