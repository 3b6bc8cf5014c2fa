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
from vidrec_lab.support.stages import Stage, checked, function_of, name_of

MEASURES = ("kj", "dtw", "erp", "chamfer", "all_pairs", "excerpt")
DISTANCES = ("emd", "mean_difference", "cosine")
MAX_PAIRS = 2**28  # of signatures in one comparison: two videos of four and a half hours
_PAIRS_AT_ONCE = 2**17
_FARTHEST = 1e4  # scales, beyond which SimC is too small for the whole numbers of the fast matching
_ROUNDING = 0.01  # scales, by which a distance may fall below 0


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
    def has_fast_distance(self) -> bool:
        tested = "zhou.emd.emd@9e9e5f4c2c02", "zhou.emd.mean_difference@9e9e5f4c2c02"
        return any(stands_in(self._distance, one) for one in tested)

    @cached_property
    def has_fast_matching(self) -> bool:
        tested = "zhou.measures.kappa_j@cd4b3e1c8315"
        return self.name in ("kj", "excerpt") and stands_in(measures.kappa_j, tested)

    def gain(self, first: Any, second: Any) -> Any:
        """What kJ is multiplied by, for videos with these numbers of signatures."""
        return measures.excerpt_gain(first, second) if self.name == "excerpt" else 1.0

    def distances(self, first: Floats, second: Floats) -> Floats:
        """The distance of each signature of one video from each of another."""
        found = self._distance(first, second)
        return checked("distance", self.distance, found, (len(first), len(second)))

    def relevance(self, distances: Floats, *gaps: Floats) -> Any:
        """A named measure. ERP's `gaps` are both videos' distances from a row of zeros."""
        match self.name:
            case "kj" | "excerpt":
                overlap = measures.kappa_j(distances, self.scale, self.threshold)
                return overlap * self.gain(*distances.shape)
            case "all_pairs":
                return measures.kappa_j_all_pairs(distances, self.scale)
            case "chamfer":
                return measures.chamfer(distances, self.scale)
        cost = measures.erp(distances, *gaps) if gaps else measures.dtw(distances)
        return measures.relevance_of_cost(cost, sum(distances.shape), self.scale)


class Scanner:
    """One query's signatures, ready to be compared with the videos of `series`.

    `is_bounded` is true for kJ over bigrams, where cheap bounds can rule videos out.
    """

    def __init__(self, query: Floats, series: Series, measure: Measure) -> None:
        self.query, self.series, self.measure = read_only(query), series, measure
        if len(query) * (longest := series.lengths.max(initial=0)) > MAX_PAIRS:
            sizes = f"{len(query):,} and {longest:,}"
            raise InputError(f"videos of {sizes} signatures are too long to compare; raise `step`")
        needs_solver = query.shape[1] != BLOCKS and measure._distance is emd.emd
        self._in_vectors = measure.has_fast_distance and not needs_solver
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
            if getattr(found, "shape", None) != shape:  # which NumPy might broadcast
                found = checked("distance", distance, found, shape)
            block[:, start:end] = found
        if isinstance(self.measure.name, str) and block.min() < -_ROUNDING * self.measure.scale:
            raise InputError(f"distance={name_of(distance)} gave {block.min():g}, which is below 0")
        return checked("distance", distance, block, block.shape)

    def _scores(self, rows: Ints) -> Floats:
        measure, lengths, every = self.measure, self.series.lengths[rows], self.series.videos
        videos, edges = [every[row] for row in rows.tolist()], offsets_of(lengths)
        block = self._distances(self.query, videos, edges)
        reach = _FARTHEST * measure.scale
        if measure.has_fast_matching and 0 <= block.min() <= block.max() < reach:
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
        checked("measure", measure.name, found[0], ())  # for the plainer message
        return checked("measure", measure.name, found, (len(rows),))


def scan(query: Floats, series: Series, measure: Measure, rows: Ints | None = None) -> Floats:
    """The relevance to the signatures `query` of each video of `series`, or of those at `rows`."""
    return Scanner(query, series, measure).scores(np.arange(len(series)) if rows is None else rows)
