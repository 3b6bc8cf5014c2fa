"""The EMD and kJ between one video and many, compiled."""

from typing import NamedTuple

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of, read_only
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.fast.assignment import assign, weights_of
from vidrec_lab.fast.series import Series
from vidrec_lab.fast.simd import LANES, aligned, emd_panel
from vidrec_lab.fast.sketch import Sketches, price_bound, sketches_of
from vidrec_lab.support.threads import in_threads

_ROWS_IN_CACHE = 80
_ROUNDING = 1 + 1e-4  # keeps a bound that was summed in 32 bits on the safe side
_WORTH_PRICING = 64  # signatures, from which a bound's prices shorten the matching by their cost


@kernel()
def emd_padded(first: Floats, second: Floats) -> Floats:
    """`emd_matrix`, with its last column repeated up to a multiple of `LANES`."""
    count, blocks = -(-len(second) // LANES), second.shape[1]
    out = aligned(len(first) * count * LANES, np.float32).reshape(len(first), count * LANES)
    panels = aligned(count * blocks * LANES, np.float32).reshape(count, blocks, LANES)
    for row in range(count * LANES):
        for block in range(blocks):
            panels[row // LANES, block, row % LANES] = second[min(row, len(second) - 1), block]
    for start in range(0, len(first), _ROWS_IN_CACHE):
        rows, lines = first[start : start + _ROWS_IN_CACHE], out[start:]
        for panel in range(count):
            emd_panel(rows, panels, lines, panel)
    return out


def emd_matrix(first: Floats, second: Floats) -> Floats:
    """What `emd.mean_difference` gives, in 32 bits."""
    padded = emd_padded(read_only(first, np.float32), read_only(second, np.float32))
    return np.asarray(padded[:, : len(second)])


@kernel()
def _kappa_j(
    distances: Floats, scale: float, threshold: float, prices: Floats, needed: float
) -> float:
    """`distances` has a row for each of the shorter video's signatures, and padded columns."""
    weights = weights_of(distances, len(prices), scale, threshold)
    total, matched = 0.0, 0
    for line, column in enumerate(assign(weights, prices, needed)):
        if weights[line, column]:
            total += scale / (scale + distances[line, column])
            matched += 1
    return total / (len(distances) + len(prices) - matched)


@kernel()
def kappa_j_each(distances: Floats, edges: Ints, scale: float, threshold: float) -> Floats:
    """The kJ of each video, from distances of 0 or more whose columns lie between `edges`."""
    out = np.zeros(len(edges) - 1)
    for at in range(len(out)):
        ours = distances[:, edges[at] : edges[at + 1]]
        ours = ours if ours.shape[0] <= ours.shape[1] else ours.T
        shorter, longer = ours.shape
        padded = np.zeros((shorter, -(-longer // LANES) * LANES), np.float32)
        for line in range(shorter):
            for column in range(longer):
                padded[line, column] = ours[line, column]
        out[at] = _kappa_j(padded, scale, threshold, np.zeros(longer, np.float32), 0.0)
    return out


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
            out[at] = _kappa_j(emd_padded(shorter, longer), scale, threshold, prices, needed)


class Bounded:
    """The EMD and kJ between one query and the videos of a series, or bounds on it, on threads."""

    def __init__(self, query: Floats, series: Series, scale: float, threshold: float) -> None:
        query, self.lengths, self.size = read_only(query, np.float32), series.lengths, len(query)
        ours = query, sketches_of(query, offsets_of([len(query)]))
        values = read_only(series.values, np.float32)
        theirs = values, np.array(series.offsets, np.int64), series.sketches
        # Leaving out far shorter videos keeps a long query from asking for gigabytes.
        room = offsets_of(np.maximum(self.lengths, self.size) * (4 * self.lengths > self.size))
        settled = _Settled(np.zeros(len(series)), np.empty(room[-1], np.float32), room)
        self.fixed = *ours, *theirs, float(scale), float(threshold), settled

    def __call__(self, rows: Ints, enough: Floats, solve: bool) -> Floats:
        rows, lengths, out = np.array(rows, np.int64), self.lengths[rows], np.zeros(len(rows))
        floors = np.asarray(enough, np.float64)
        in_threads(
            lambda at: _kappa_j_above(*self.fixed, solve, rows[at], floors[at], out[at]),
            len(rows),
            self.size * lengths.sum() + 1_000 * len(rows),
        )
        return out
