"""Exact top-K under kJ or Eq. 9, solving a matching only where a bound can beat the K-th score."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.fast.scan import Measure, Scanner
from vidrec_lab.fast.series import Series
from vidrec_lab.support.threads import thread_count

# A score is usually about 0.95 of its bound. These only say which bounds are worth tightening.
_LOW_SHARE, _HIGH_SHARE = 0.94, 0.985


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

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.signatures, self.series, self.measure)

    def needed(self, rows: Ints, floor: float) -> Floats:
        """The content score with which each of these videos would reach `floor`."""
        return (floor - self.bonus[rows]) / self.weight

    def total(self, rows: Ints, content: Floats) -> Floats:
        return self.weight * content + self.bonus[rows]

    def scores(self, rows: Ints) -> Floats:
        return self.total(rows, self.scanner.scores(rows))


def _waves(rows: Ints, first: int, least: int) -> Iterator[Ints]:
    """Growing runs of `rows`: short while the K-th score still rises fast, and then long."""
    done, size = 0, first
    while done < len(rows):
        yield rows[done : done + size]
        done += size
        size = max(least * thread_count(), (done - first) // 2)


def _kept(best: Floats, scores: Floats) -> Floats:
    return np.sort(np.concatenate([best, scores]))[-len(best) :]


def best_of(query: Query, candidates: Ints, k: int, certain: bool = True) -> Floats:
    """A score for every video: exact for the k best candidates, and no higher for any other.

    First every candidate gets a bound, and then matchings are solved from the highest bound down,
    until no bound reaches the k-th score. Unless `certain`, it is assumed that no candidate comes
    closer to its bound than those already solved did, which is quicker and rarely wrong.
    """
    candidates = candidates[candidates != query.row]
    scores = np.zeros(len(query.series))
    best: Floats = np.zeros(k)
    # A skipped video gets 0, which is not the lowest score if a bonus is negative.
    if len(candidates) <= k or not query.scanner.is_bounded or query.bonus.min() < 0:
        scores[candidates] = query.scores(candidates)
        return scores
    # A bound is made tight only if its video may be among the k best.
    bounds, likely, share = np.zeros(len(scores)), best, _LOW_SHARE if certain else _HIGH_SHARE
    for rows in _waves(candidates, k, least=24):
        bounds[rows] = query.scanner.bounds(rows, query.needed(rows, likely[0]))
        likely = _kept(likely, query.total(rows, share * bounds[rows]))
    order = np.argsort(-query.total(candidates, bounds[candidates]), kind="stable")
    closest = 1.0 if certain else 0.0
    for wave in _waves(candidates[order], k, least=4):
        if query.total(wave[:1], bounds[wave[:1]])[0] < best[0]:
            break
        rows = wave[query.total(wave, closest * bounds[wave]) >= best[0]]
        content = query.scanner.scores(rows, query.needed(rows, best[0]))
        scores[rows] = query.total(rows, content)
        best = _kept(best, scores[rows])
        closest = np.max(content / np.maximum(bounds[rows], 1e-9), initial=closest)
    return scores


def search(query: Query, k: int) -> Floats:
    """`best_of` the whole collection, the most promising first."""
    # The ratio of two lengths bounds kJ. A typical SimC is far below 1, so hope for less.
    ours, theirs = len(query.signatures), query.series.lengths
    ratio = np.minimum(theirs, ours) / np.maximum(theirs, max(ours, 1))
    hope = 0.25 * np.minimum(ratio * query.measure.gain(ours, theirs), 1)
    return best_of(query, np.argsort(-(query.weight * hope + query.bonus), kind="stable"), k)
