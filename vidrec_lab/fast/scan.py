"""Score one video against many, under any measure."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import PLAIN, in_threads, kernel
from vidrec_lab.algorithms.zhou import emd, measures
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.algorithms.zhou.emd import emd_matrix, emd_padded, read_only
from vidrec_lab.fast.assignment import assign, weights_of
from vidrec_lab.fast.sketch import Sketches, price_bound, sketches_of
from vidrec_lab.recommenders.series import Series
from vidrec_lab.support.errors import InputError

Name = Literal["kj", "all_pairs", "dtw", "erp", "excerpt"]
MAX_PAIRS = 2**28  # of signatures in one comparison: two videos of four and a half hours
_ROUNDING = 1 + 1e-4  # keeps a bound that was summed in 32 bits on the safe side
_WORTH_PRICING = 64  # signatures, from which a bound's prices shorten the matching by their cost


@dataclass(frozen=True)
class Measure:
    name: Name = "kj"
    scale: float = 1.0
    threshold: float = np.inf


def similarity(first: Floats, second: Floats, measure: Measure) -> float:
    """The content relevance of two videos, from their signatures, in its readable form.

    DTW and ERP are distances, and become `1 / (1 + distance per signature)`.

    >>> still, moving = np.zeros((1, 64)), np.full((2, 64), 3.0)
    >>> similarity(still, moving, Measure("kj"))
    0.125
    """
    if not len(first) or not len(second):
        return 0.0
    distances = emd_matrix(first, second)
    if measure.name in ("kj", "excerpt"):
        overlap = measures.kappa_j(distances, measure.scale, measure.threshold)
        return overlap * (measures.excerpt_gain(*distances.shape) if measure.name != "kj" else 1)
    if measure.name == "all_pairs":
        return measures.kappa_j_all_pairs(distances, measure.scale)
    if measure.name == "dtw":
        total = measures.dtw(distances)
    else:
        gaps = (np.abs(rows).sum(axis=1) / BLOCKS for rows in (first, second))
        total = measures.erp(distances, *gaps)
    return float(1 / (1 + total / (measure.scale * (len(first) + len(second)))))


class _Settled(NamedTuple):
    """For one query, the bounds that were tightened to the end, and their prices."""

    bounds: Floats  # 0 for the other videos
    prices: Floats
    offsets: Ints


@kernel()
def _kappa_j_above(
    query: Floats,
    ours: Sketches,
    values: Floats,
    offsets: Ints,
    theirs: Sketches,
    scale: float,
    threshold: float,
    settled: _Settled,
    solve: bool,
    rows: Ints,
    enough: Floats,
    out: Floats,
) -> None:
    """Write kJ where no bound proves it below `enough`; without `solve`, write the bound."""
    for at, row in enumerate(rows):
        first, last = offsets[row], offsets[row + 1]
        panels = theirs.panels[theirs.offsets[row] : theirs.offsets[row + 1]]
        shorter, buyers = query, ours.panels
        longer, goods, order = values[first:last], panels, theirs.order[first:last]
        if len(longer) < len(shorter):
            shorter, buyers, longer, goods, order = longer, goods, shorter, buyers, ours.order
        if not len(shorter):
            continue
        bound, needed = float(len(shorter)), enough[at] * len(longer) / _ROUNDING
        # Short videos never use prices, so that no score depends on whether a bound was tried.
        priced, found = len(shorter) >= _WORTH_PRICING, settled.prices[settled.offsets[row] :]
        if settled.bounds[row]:
            bound = settled.bounds[row]
        elif bound >= needed and (needed > 0 or priced or not solve):
            sizes = len(shorter), len(longer)
            bound, found = price_bound(buyers, goods, *sizes, scale, threshold, needed)
            has_room = settled.offsets[row + 1] > settled.offsets[row]
            if bound >= needed and has_room and not solve:
                settled.bounds[row] = bound
                for good in range(len(longer)):
                    settled.prices[settled.offsets[row] + good] = found[good]
        if not solve:
            out[at] = bound * _ROUNDING / len(longer)
        elif bound >= needed:
            prices = np.zeros(len(longer), np.float32)
            for good in range(len(longer) if priced else 0):
                prices[order[good]] = found[good]
            distances = emd_padded(shorter, longer)
            weights = weights_of(distances, len(longer), scale, threshold)
            total, matched = 0.0, 0
            for line, column in enumerate(assign(weights, prices, needed)):
                if weights[line, column]:
                    total += scale / (scale + distances[line, column])
                    matched += 1
            out[at] = total / (len(shorter) + len(longer) - matched)


class Scanner:
    """One query's signatures, ready to be compared with the videos of `series`.

    For kJ between bigrams a compiled form runs in place of `similarity`, and `is_bounded` is true.
    If `sim_c`, `matching` or `kappa_j` is edited so that the two disagree on a few test videos,
    `similarity` runs.
    """

    def __init__(self, query: Floats, series: Series, measure: Measure) -> None:
        self.query, self.series, self.measure = query, series, measure
        if len(query) * (longest := series.lengths.max(initial=0)) > MAX_PAIRS:
            sizes = f"{len(query):,} and {longest:,}"
            raise InputError(f"videos of {sizes} signatures are too long to compare; raise `step`")
        readable = emd.sim_c, measures.matching, measures.kappa_j, similarity
        self.is_bounded = (
            measure.name in ("kj", "excerpt")
            and query.shape[1] == BLOCKS
            and not {"emd", "kappa_j"} & set(PLAIN)
            and _forms_agree(measure, *readable, *(getattr(f, "__code__", 0) for f in readable))
        )
        if self.is_bounded:
            self._compiled = _Compiled(query, series, measure)

    def scores(self, rows: Ints, enough: Floats | None = None) -> Floats:
        """Score the videos at `rows`. One that proves to be below its `enough` may get 0."""
        if not self.is_bounded:
            return np.array([similarity(self.query, self.series[r], self.measure) for r in rows])
        return self._compiled(rows, np.zeros(len(rows)) if enough is None else enough, solve=True)

    def bounds(self, rows: Ints, enough: Floats) -> Floats:
        """Upper bounds on `scores`, each tightened only until it is below its `enough`."""
        return self._compiled(rows, enough, solve=False)


class _Compiled:
    """The kernel of kJ with one query's arguments, run on threads."""

    def __init__(self, query: Floats, series: Series, measure: Measure) -> None:
        query, self.lengths, self.size = read_only(query), series.lengths, len(query)
        ours = query, sketches_of(query, offsets_of([len(query)]))
        theirs = read_only(series.values), np.array(series.offsets, np.int64), series.sketches
        # Leaving out far shorter videos keeps a long query from asking for gigabytes.
        room = offsets_of(np.maximum(self.lengths, self.size) * (4 * self.lengths > self.size))
        settled = _Settled(np.zeros(len(series)), np.empty(room[-1], np.float32), room)
        self.fixed = *ours, *theirs, float(measure.scale), float(measure.threshold), settled
        self.excerpts = measure.name == "excerpt"

    def __call__(self, rows: Ints, enough: Floats, solve: bool) -> Floats:
        rows, lengths, out = np.array(rows, np.int64), self.lengths[rows], np.zeros(len(rows))
        gain = measures.excerpt_gain(self.size, lengths) if self.excerpts else 1.0
        floors = np.asarray(enough / gain, np.float64)
        in_threads(
            lambda at: _kappa_j_above(*self.fixed, solve, rows[at], floors[at], out[at]),
            len(rows),
            self.size * lengths.sum() + 1_000 * len(rows),
        )
        return out * gain


@cache
def _forms_agree(measure: Measure, *_until_these_change: object) -> bool:
    """Whether the compiled kJ gives what the readable one now gives, from near to far pairs."""
    rng, offsets = np.random.default_rng(0), offsets_of([6, 2, 6, 11])
    sizes = rng.lognormal(0, 2, (offsets[-1], 1))
    values = read_only(np.sort(sizes * rng.standard_normal((offsets[-1], BLOCKS))))
    series, rows = Series(values, offsets, np.empty(0), np.empty(0, int), ""), np.arange(4)
    compiled = _Compiled(series[0], series, measure)(rows, np.zeros(len(rows)), solve=True)
    plain = [similarity(series[0], series[row], measure) for row in rows]
    if not (agree := np.allclose(compiled, plain, rtol=0, atol=1e-5)):
        message = "kappa_j or sim_c was edited, so it runs in place of the faster, compiled form"
        warnings.warn(message, stacklevel=1)
    return agree


def scan(
    query: Floats,
    series: Series,
    measure: Measure,
    rows: Ints | None = None,
    enough: Floats | None = None,
) -> Floats:
    """`similarity` of the signatures `query` to each video of `series`, or to those at `rows`.

    A video may get 0 in place of its score where a bound proves that score below its `enough`.
    """
    rows = np.arange(len(series)) if rows is None else rows
    return Scanner(query, series, measure).scores(rows, enough)


def length_bound(query: Floats, series: Series, measure: Measure) -> Floats:
    """No video's kJ is above this, whatever its signatures are."""
    lengths = series.lengths
    ratio = np.minimum(lengths, len(query)) / np.maximum(np.maximum(lengths, len(query)), 1)
    return ratio * (measures.excerpt_gain(len(query), lengths) if measure.name == "excerpt" else 1)
