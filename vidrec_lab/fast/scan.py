"""Score one video against many, under any distance and measure.

This is where the fast forms of EMD and kJ are chosen. They import Numba, and so load when needed.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of, read_only
from vidrec_lab.algorithms.zhou import emd, measures
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.fast.series import Series
from vidrec_lab.fast.tested import stands_in
from vidrec_lab.support.errors import InputError
from vidrec_lab.support.stages import Stage, checked, function_of

MEASURES = ("kj", "dtw", "erp", "chamfer", "all_pairs", "excerpt")
DISTANCES = ("emd", "mean_difference", "cosine")
MAX_PAIRS = 2**28  # of signatures in one comparison: two videos of four and a half hours
_PAIRS_AT_ONCE = 2**17
_FARTHEST = 1e4  # scales, beyond which SimC is too small for the whole numbers of the fast matching


def cosine(first: Floats, second: Floats) -> Floats:
    """One less the cosine of each two rows, in tenths, so that SimC is one half at 0.9."""
    lengths = (np.sqrt(np.einsum("ij,ij->i", rows, rows)) for rows in (first, second))
    return np.maximum(10 - 10 * (first @ second.T) / np.maximum(np.outer(*lengths), 1e-30), 0)


@dataclass(frozen=True)
class Measure:
    """How two videos' signatures are compared. `vl.Content` describes the settings."""

    name: Stage = "kj"
    scale: float = 1.0
    threshold: float = np.inf
    distance: Stage = "emd"

    @cached_property
    def _distance(self) -> Any:
        named = {"emd": emd.emd, "mean_difference": emd.mean_difference, "cosine": cosine}
        return function_of(self.distance, named)

    @cached_property
    def _has_fast_distance(self) -> bool:
        return stands_in(self._distance, "zhou.emd.emd@9e9e5f4c2c02") or stands_in(
            self._distance, "zhou.emd.mean_difference@9e9e5f4c2c02"
        )

    def is_mean_difference(self, width: int) -> bool:
        """Whether the vector loops may give the distances between signatures of this width."""
        return self._has_fast_distance and (width == BLOCKS or self._distance is not emd.emd)

    @cached_property
    def has_fast_matching(self) -> bool:
        return self.name in ("kj", "excerpt") and stands_in(
            measures.kappa_j, "zhou.measures.kappa_j@36729361bc42"
        )

    def gain(self, first: Any, second: Any) -> Any:
        """What kJ is multiplied by, for videos with these numbers of signatures."""
        return measures.excerpt_gain(first, second) if self.name == "excerpt" else 1.0

    def distances(self, first: Floats, second: Floats) -> Floats:
        """The distance of each signature of one video from each of another."""
        found = self._distance(first, second)
        return checked("distance", self.distance, found, (len(first), len(second)))

    def relevance(self, distances: Floats, *gaps: Floats) -> Any:
        """The measure itself. ERP's `gaps` are both videos' distances from a row of zeros."""
        match self.name:
            case "kj" | "excerpt":
                overlap = measures.kappa_j(distances, self.scale, self.threshold)
                return overlap * self.gain(*distances.shape)
            case "all_pairs":
                return measures.kappa_j_all_pairs(distances, self.scale)
            case "chamfer":
                return measures.chamfer(distances, self.scale)
            case "dtw" | "erp":
                cost = measures.erp(distances, *gaps) if gaps else measures.dtw(distances)
                return measures.relevance_of_cost(cost, sum(distances.shape), self.scale)
        return function_of(self.name, {})(distances)


def similarity(first: Floats, second: Floats, measure: Measure) -> float:
    """The content relevance of two videos, from their signatures, with no fast form.

    >>> still, moving = np.zeros((1, 64)), np.full((2, 64), 3.0)
    >>> similarity(still, moving, Measure("kj"))
    0.125
    """
    if not len(first) or not len(second):
        return 0.0
    sides = (first, second) if measure.name == "erp" else ()
    gaps = (measure.distances(np.zeros_like(rows[:1]), rows)[0] for rows in sides)
    found = measure.relevance(measure.distances(first, second), *gaps)
    return float(checked("measure", measure.name, found, ()))


class Scanner:
    """One query's signatures, ready to be compared with the videos of `series`.

    `is_bounded` is true for kJ over bigrams, where cheap bounds can rule videos out.
    """

    def __init__(self, query: Floats, series: Series, measure: Measure) -> None:
        self.query, self.series, self.measure = read_only(query), series, measure
        if len(query) * (longest := series.lengths.max(initial=0)) > MAX_PAIRS:
            sizes = f"{len(query):,} and {longest:,}"
            raise InputError(f"videos of {sizes} signatures are too long to compare; raise `step`")
        self._in_vectors = measure.is_mean_difference(query.shape[1])
        fits = query.shape[1] == BLOCKS and np.abs(query).max(initial=0) < _FARTHEST * measure.scale
        self.is_bounded = fits and self._in_vectors and measure.has_fast_matching
        if self.is_bounded:
            from vidrec_lab.fast.kappa_j import Bounded

            self._bounded = Bounded(query, series, measure.scale, measure.threshold)

    def scores(self, rows: Ints, enough: Floats | None = None) -> Floats:
        """Score the videos at `rows`. One that proves to be below its `enough` may get 0."""
        if self.is_bounded:
            return self.bounds(rows, np.zeros(len(rows)) if enough is None else enough, solve=True)
        scores, rows = np.zeros(len(rows)), np.asarray(rows, np.int64)
        usable = np.flatnonzero(pairs := self.series.lengths[rows] * len(self.query))
        starts = np.flatnonzero(np.diff(np.cumsum(pairs[usable]) // _PAIRS_AT_ONCE)) + 1
        for places in filter(len, np.split(usable, starts)):
            scores[places] = self._scores(rows[places])
        return scores

    def bounds(self, rows: Ints, enough: Floats, solve: bool = False) -> Floats:
        """Upper bounds on `scores`, each tightened only until it is below its `enough`."""
        gain = self.measure.gain(len(self.query), self.series.lengths[rows])
        return np.asarray(gain * self._bounded(rows, enough / gain, solve))

    def _distances(self, ours: Floats, videos: list[Floats], edges: Ints) -> Floats:
        """From `ours` to all these videos' signatures, side by side."""
        if self._in_vectors:
            from vidrec_lab.fast.kappa_j import emd_matrix

            return emd_matrix(ours, np.concatenate(videos))
        if isinstance(distance := self.measure.distance, str):
            return self.measure.distances(ours, np.concatenate(videos))
        # A user's distance may look at a video as a whole, so it gets one at a time.
        block, count = np.empty((len(ours), edges[-1])), len(ours)
        for theirs, (start, end) in zip(videos, pairwise(edges.tolist()), strict=True):
            found, shape = distance(ours, theirs), (count, end - start)
            if type(found) is not np.ndarray or found.shape != shape or found.dtype.kind != "f":
                found = checked("distance", distance, found, shape)
            block[:, start:end] = found
        return checked("distance", distance, block, block.shape)

    def _scores(self, rows: Ints) -> Floats:
        measure, lengths, every = self.measure, self.series.lengths[rows], self.series.videos
        videos, edges = [every[row] for row in rows.tolist()], offsets_of(lengths)
        block = self._distances(self.query, videos, edges)
        if (
            measure.has_fast_matching
            and 0 <= block.min() <= block.max() < _FARTHEST * measure.scale
        ):
            from vidrec_lab.fast.kappa_j import kappa_j_each

            settings = float(measure.scale), float(measure.threshold)
            overlaps = kappa_j_each(read_only(block, np.float64), edges, *settings)
            return np.asarray(overlaps * measure.gain(len(self.query), lengths))
        spans = list(pairwise(edges.tolist()))
        if measure.name == "erp":
            zeros = np.zeros_like(self.query[:1])
            ours = self._distances(zeros, [self.query], offsets_of([len(self.query)]))[0]
            theirs = self._distances(zeros, videos, edges)[0]
            found = [measure.relevance(block[:, a:b], ours, theirs[a:b]) for a, b in spans]
        else:
            relevance = measure.relevance if isinstance(measure.name, str) else measure.name
            found = [relevance(block[:, a:b]) for a, b in spans]
        if not all(isinstance(one, float | np.floating) for one in found):
            found = [checked("measure", measure.name, one, ()) for one in found]
        return checked("measure", measure.name, found, (len(rows),))


def scan(query: Floats, series: Series, measure: Measure, rows: Ints | None = None) -> Floats:
    """`similarity` of the signatures `query` to each video of `series`, or to those at `rows`."""
    return Scanner(query, series, measure).scores(np.arange(len(series)) if rows is None else rows)


def length_bound(query: Floats, series: Series, measure: Measure) -> Floats:
    """No video's kJ is above this, whatever its signatures are."""
    lengths = series.lengths
    ratio = np.minimum(lengths, len(query)) / np.maximum(np.maximum(lengths, len(query)), 1)
    return np.asarray(ratio * measure.gain(len(query), lengths))
