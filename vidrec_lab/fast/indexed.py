"""Top-K over a budget of candidates, by the paper's index or by the kit's."""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.zhou.lsb import Forest, plant
from vidrec_lab.fast.cells import CellIndex
from vidrec_lab.fast.exact import Query, best_of
from vidrec_lab.fast.series import Series
from vidrec_lab.support.cache import cached


def forest_of(series: Series, seed: int = 0) -> Forest:
    """The paper's index of these signatures."""
    key = series.key and [series.key, seed]
    return Forest(**cached("lsb", key, lambda: plant(series.values, series.lengths, seed=seed)))


def figure6_candidates(query: Query, forest: Forest, budget: int, first_k: bool = False) -> Ints:
    """Lines 1 to 8. The social scores in `query.bonus` came through the inverted files.

    With `first_k`, the round in which the budget is reached still finishes, as line 11 has it.
    """
    related = np.flatnonzero(query.bonus)
    social = related[np.argsort(-query.bonus[related], kind="stable")]
    videos = len(query.series)
    return forest.candidates(query.signatures, query.row, social, videos, budget, first_k)


def figure6(query: Query, forest: Forest, budget: int, first_k: bool = False) -> Floats:
    """Eq. 9 for each candidate of Figure 6, and 0 for the other videos."""
    candidates = figure6_candidates(query, forest, budget, first_k)
    scores = np.zeros(len(query.series))
    scores[candidates] = query.scores(candidates)
    return scores


def cell_candidates(query: Query, index: CellIndex, budget: int) -> Ints:
    """The videos whose estimated score is highest, best first."""
    content = index.estimate(query.series, query.row)
    content *= query.measure.gain(len(query.signatures), query.series.lengths)
    order = np.argsort(-(query.weight * content + query.bonus), kind="stable")
    return order[order != query.row][:budget]


def by_cells(query: Query, index: CellIndex, budget: int, k: int) -> Floats:
    """Exact scores for what are very likely the k best of those candidates.

    With a budget that covers the collection, they are certain to be the k best.
    """
    everything = budget >= len(query.series) - 1
    return best_of(query, cell_candidates(query, index, budget), k, certain=everything)
