"""Exact top-K under kJ or Eq. 9, solving a matching only where a bound can beat the K-th score."""

from dataclasses import dataclass

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import thread_count
from vidrec_lab.content.scan import Measure, length_bound, scan
from vidrec_lab.content.series import Series


@dataclass(frozen=True)
class Query:
    """A video to search for. Each other video scores `weight` times its content, plus `bonus`."""

    row: int
    series: Series
    measure: Measure
    weight: float
    bonus: Floats

    @property
    def signatures(self) -> Floats:
        return self.series[self.row]

    def scores(self, rows: Ints, floor: float = 0.0, screen: bool = True) -> Floats:
        """The scores of these videos, but for those that a bound proves to be below `floor`."""
        enough = (floor - self.bonus[rows]) / self.weight
        content = scan(self.signatures, self.series, self.measure, rows, enough, screen)
        return self.weight * content + self.bonus[rows]


def best_of(query: Query, candidates: Ints, k: int, screen: bool = False) -> Floats:
    """A score for every video: exact for the k best candidates, and no higher for any other.

    The sooner the best candidates come, the more of the rest their scores rule out.
    """
    candidates = candidates[candidates != query.row]
    scores, best = np.zeros(len(query.series)), np.zeros(k)
    done, wave = 0, k
    while done < len(candidates):
        rows = candidates[done : done + wave]
        scores[rows] = query.scores(rows, best[0], screen)
        best = np.sort(np.concatenate([best, scores[rows]]))[-k:]
        done += wave
        wave = max(8 * thread_count(), done // 4)
    return scores


def search(query: Query, k: int) -> Floats:
    """`best_of` the whole collection, the most promising first."""
    # A typical SimC is far below 1, so order by less than the whole bound.
    hope = 0.25 * np.minimum(length_bound(query.signatures, query.series, query.measure), 1)
    return best_of(query, np.argsort(-(query.weight * hope + query.bonus), kind="stable"), k, True)
