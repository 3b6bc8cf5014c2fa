"""The quality of one ranked list: Zhou et al.'s Eq. 10 to 12, and today's usual measures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidrec_lab.algorithms import papers
from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.evaluation.judgments import WORST

METRICS = (*papers.METRICS, "P", "nDCG", "hit")
Metric = str | Callable[[Floats], float]
GOOD = 4.0  # AC and MAP want a grade above this; P, hit, recall and MRR want at least this


def average_rating(grades: Sequence[float]) -> float:
    """AR, the mean grade of a list (Zhou et al., Eq. 10a).

    `GradedLists.average_rating` runs in its place. To run this one, or an edit of it, pass
    `metrics={"AR": average_rating}` to `evaluate`.

    >>> average_rating([5, 4, 1, 2])
    3.0
    """
    return sum(grades) / len(grades)


def accuracy(grades: Sequence[float]) -> float:
    """AC, the share of a list that is graded above 4 (Zhou et al., Eq. 10b).

    `GradedLists.accuracy` runs in its place, unless this one is passed to `evaluate`.

    >>> accuracy([5, 4, 1, 2])
    0.25
    """
    return sum(grade > GOOD for grade in grades) / len(grades)


def average_precision(grades: Sequence[float], relevant: int) -> float:
    """AP: the sum of the precision at each hit (Zhou et al., Eq. 11), over the most hits possible.

    `relevant` is the number of videos that the query has with a grade above 4.
    `GradedLists.average_precision` runs in its place, unless a function that calls this one is
    passed to `evaluate`.

    >>> average_precision([5, 1, 1, 5], relevant=2)
    0.75
    """
    ranks = [rank for rank, grade in enumerate(grades, start=1) if grade > GOOD]
    precisions = [hits / rank for hits, rank in enumerate(ranks, start=1)]
    return sum(precisions) / min(len(grades), relevant) if ranks else 0.0


def _ratio(above: Array, below: Array) -> Floats:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


@dataclass(frozen=True)
class GradedLists:
    """Many lists at one cut-off. Each method gives a metric with one value for each list.

    An unjudged video is taken out of its list, which gets that much shorter. The places that a
    short list leaves empty shrink in step; else they would weigh more the less is judged.
    """

    grades: Floats  # (lists, cut-off); NaN if unjudged, and 1 in an empty place
    filled: Array  # (lists, cut-off); False in an empty place
    ideal: Floats  # (lists, cut-off); the best grades that each query allows
    relevant: Ints  # (lists,); how many videos are relevant to each query
    trec_eval: bool = False  # then any grade above 1 is relevant, and AP divides by `relevant`

    @cached_property
    def judged_share(self) -> Floats:
        shown = self.filled.sum(axis=1)
        return np.where(shown > 0, _ratio(shown - self._unjudged.sum(axis=1), shown), 1)

    @cached_property
    def _unjudged(self) -> Array:
        return np.isnan(self.grades)

    @cached_property
    def _length(self) -> Floats:
        return self.grades.shape[1] * self.judged_share

    @cached_property
    def _rank(self) -> Ints:
        if not self._unjudged.any():
            return np.arange(1, self.grades.shape[1] + 1)[None]
        return np.asarray(np.maximum((~self._unjudged).cumsum(axis=1), 1))

    @cached_property
    def _reached(self) -> Floats:
        return np.asarray(np.clip(self._length[:, None] - np.arange(self.grades.shape[1]), 0, 1))

    @cached_property
    def _good(self) -> Array:
        return self.grades > WORST if self.trec_eval else self.grades >= GOOD

    @cached_property
    def _very_good(self) -> Array:
        return self._good if self.trec_eval else self.grades > GOOD

    @cached_property
    def _gains(self) -> Floats:
        return np.where(self._unjudged, 0, self.grades - WORST)

    def average_rating(self) -> Floats:
        return WORST + _ratio(self._gains.sum(axis=1), self._length)

    def accuracy(self) -> Floats:
        return _ratio((self.grades > GOOD).sum(axis=1), self._length)

    def summed_precision(self) -> Floats:
        hits = self._very_good
        return np.asarray((hits * hits.cumsum(axis=1) / self._rank).sum(axis=1))

    def average_precision(self) -> Floats:
        if self.trec_eval:
            return _ratio(self.summed_precision(), self.relevant)
        return _ratio(self.summed_precision(), (self._reached * (self.ideal > GOOD)).sum(axis=1))

    def average_precision_of_hits(self) -> Floats:
        return _ratio(self.summed_precision(), self._very_good.sum(axis=1))

    def precision(self) -> Floats:
        return _ratio(self._good.sum(axis=1), self._length)

    def precision_of_listed(self) -> Floats:
        listed = (self.filled & ~self._unjudged).sum(axis=1)
        return np.where(listed > 0, _ratio(self._good.sum(axis=1), listed), np.nan)

    def recall(self) -> Floats:
        return _ratio(self._good.sum(axis=1), self.relevant)

    def hit(self) -> Floats:
        return np.asarray(self._good.any(axis=1), dtype=float)

    def reciprocal_rank(self) -> Floats:
        return np.asarray((self._good / self._rank).max(axis=1))

    def ndcg(self) -> Floats:
        discounts = 1 / np.log2(np.arange(self.grades.shape[1]) + 2)
        gain = (self._gains * discounts[self._rank - 1]).sum(axis=1)
        return _ratio(gain, (self._reached * (self.ideal - WORST)) @ discounts)

    def each(self, metric: Callable[[Floats], float]) -> Floats:
        """A function of one list's grades, for each list in which something is judged."""
        lists = zip(self.grades, self._unjudged, self.judged_share, strict=True)
        return np.array(
            [metric(row[~out]) if share else np.nan for row, out, share in lists], float
        )


LIST_METRICS: dict[str, Callable[[GradedLists], Floats]] = {
    "AR": GradedLists.average_rating,
    "AC": GradedLists.accuracy,
    "MAP": GradedLists.average_precision,
    "P": GradedLists.precision,
    "P-listed": GradedLists.precision_of_listed,
    "nDCG": GradedLists.ndcg,
    "hit": GradedLists.hit,
    "recall": GradedLists.recall,
    "MRR": GradedLists.reciprocal_rank,
    "MAP-raw": GradedLists.summed_precision,
    "MAP-returned": GradedLists.average_precision_of_hits,
    "judged": lambda lists: lists.judged_share,
}


def list_metrics(
    grades: Floats,
    ideal: Floats,
    filled: Array | None = None,
    *,
    relevant: Ints | None = None,
    trec_eval: bool = False,
    metrics: Mapping[str, Metric] | None = None,
) -> dict[str, Floats]:
    """Each metric's value for each list; NaN for a list in which nothing is judged.

    The arguments are the fields of `GradedLists`. By default every place is filled, and `ideal`
    holds all relevant videos. `metrics` names what to compute; the default is `LIST_METRICS`.

    >>> list_metrics(np.array([[1.0, 5.0]]), ideal=np.array([[5.0, 1.0]]))["MRR"]
    array([0.5])
    """
    filled = np.ones(grades.shape, dtype=bool) if filled is None else filled
    relevant = (ideal >= GOOD).sum(axis=1) if relevant is None else relevant
    lists, values = GradedLists(grades, filled, ideal, relevant, trec_eval), {}
    wanted = {name: name for name in LIST_METRICS} if metrics is None else metrics
    for name, metric in wanted.items():
        found = lists.each(metric) if callable(metric) else LIST_METRICS[metric](lists)
        values[name] = np.where((lists.judged_share > 0) | (metric == "judged"), found, np.nan)
    return values
