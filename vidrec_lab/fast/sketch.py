"""A cheap upper bound on the best matching of two series, from 16-bit sketches of signatures.

A sketch holds the sums of 16 runs of a sorted signature, and its magnitude, which is its mean
absolute value. Neither the L1 distance of the sums nor the difference in magnitude is ever above
two signatures' EMD, so a matching of sketches is worth at least as much as the true one.
"""

from typing import NamedTuple

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints, offsets_of
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.algorithms.zhou.cuboids import BLOCKS
from vidrec_lab.fast.simd import (
    RUNS,
    SHORT_LANES,
    SKETCH_ONE,
    SKETCH_SIZE,
    aligned,
    best_buys,
    weigh,
)

# Sorted signatures differ most at their ends, so the runs are shortest there.
_EDGES = (0, 1, 2, 4, 7, 11, 17, 24, 32, 40, 47, 53, 57, 60, 62, 63, 64)
_STEPS = 1024  # to a grey level of EMD
_SUMS = np.repeat(np.eye(RUNS, dtype=np.float32), np.diff(_EDGES), axis=0) * (_STEPS / BLOCKS)
_FARTHEST = 2.0**15 - 1  # steps from 0, so that a run fits 16 bits
_PLACE = SHORT_LANES - 1
# How prices move. These change only how soon a bound gets tight, never an answer.
_ROUNDS, _OPENING, _MOST_DEMAND = 14, 0.42, 2
_FIRST_STEP, _DECAY, _MOMENTUM = 0.04, 0.87, 0.4
_FIRST_PULL, _PULL_DECAY, _PULL_MOMENTUM = 0.008, 0.74, 0.77
_CROWD = 16  # goods of about one magnitude, whose prices also move together


class Sketches(NamedTuple):
    """Each video's sketches by rising magnitude, in panels of 19 numbers by 32 signatures."""

    panels: Ints
    offsets: Ints  # where each video's panels start
    order: Ints  # for each sketch, the place of its signature within its video


def sketches_of(values: Floats, offsets: Ints) -> Sketches:
    """Sketch the videos whose signatures are `values[offsets[row] : offsets[row + 1]]`."""
    lengths = np.diff(offsets)
    starts, panel_offsets = np.repeat(offsets[:-1], lengths), offsets_of(-(-lengths // SHORT_LANES))
    magnitudes = np.minimum(np.abs(values).mean(axis=1) * _STEPS, 0xFFFF).astype(np.uint16)
    rows = np.argsort(magnitudes + (starts << 16), kind="stable")
    # Clipping can only bring two sketches closer.
    sketches = np.rint(values @ _SUMS).clip(-_FARTHEST, _FARTHEST).astype(np.int16)
    halves = sketches.reshape(-1, 2, RUNS // 2).sum(axis=2, dtype=np.int16)
    sketches = np.column_stack([sketches, halves, magnitudes.view(np.int16)])
    # A video's last panel is filled up with copies of its last sketch.
    video = np.repeat(np.arange(len(lengths)), np.diff(panel_offsets) * SHORT_LANES)
    place = np.arange(len(video)) - panel_offsets[video] * SHORT_LANES
    filled = sketches[rows[offsets[video] + np.minimum(place, lengths[video] - 1)]]
    panels = aligned(filled.size, np.int16).reshape(-1, SKETCH_SIZE, SHORT_LANES)
    panels[:] = filled.reshape(-1, SHORT_LANES, SKETCH_SIZE).swapaxes(1, 2)
    return Sketches(panels, panel_offsets, rows - starts)


@kernel(error_model="numpy", fastmath={"reassoc", "nsz", "nnan"})
def price_bound(
    buyers: Ints,
    goods: Ints,
    buying: int,
    sold: int,
    scale: float,
    threshold: float,
    enough: float,
) -> tuple[float, Floats]:
    """Bound the total SimC of any matching of `buying` signatures with `sold` others.

    Put a price on each good, and let each buyer take its best buy. The prices and the buyers'
    gains add up to a bound, whatever the prices are. Raising those of goods that several buyers
    want tightens it, and the work stops once it is below `enough`. Goods of about one magnitude
    are also pulled up or down together, without which it takes four times the rounds.

    Returns the bound, and the last prices in units of SimC.
    """
    width, height = len(goods) * SHORT_LANES, len(buyers) * SHORT_LANES
    weights = aligned(width * height, np.uint16).reshape(len(buyers), width, SHORT_LANES)
    floats, places = np.zeros((5, width), np.float32), np.empty((2, height), np.uint16)
    prices, worth, demand = floats[0], floats[1], floats[2]
    drift, crowd_drift, gains, panels = floats[3], floats[4], places[0], places[1]
    limit = int(min(threshold * _STEPS + 1, 0xFFFF))
    for good in range(sold):
        # Rounding moved each of the runs of two sketches by at most half a step.
        worth[good] = weigh(goods, buyers, weights, good, np.float32(scale * _STEPS), RUNS, limit)
    # Open at most of what each good is worth at best, above the goods that will go unsold.
    level = np.float32(0)
    for halving in range(1, 9):
        below, trial = np.int32(0), level + np.float32(0x10000 >> halving)
        for good in range(sold):
            below = np.int32(below + (worth[good] < trial))
        level = trial if below <= sold - buying else level
    for good in range(sold):
        prices[good] = np.float32(_OPENING) * max(worth[good] - level, np.float32(0))
        # From here on, this sets the size of the good's steps.
        worth[good] *= np.sqrt(worth[good] * np.float32(2 / SKETCH_ONE))
    tags = np.full(width, -1, np.int32)  # no one can afford the padding
    lowest, step, pull = np.inf, np.float32(_FIRST_STEP), np.float32(_FIRST_PULL)
    for _ in range(min(_ROUNDS, 1 + buying // 4)):
        total = 0
        for good in range(sold):
            price = np.int32(np.int32(prices[good]) & ~_PLACE)
            total += int(price)
            tags[good], demand[good] = price << 16 | price, -1
        best_buys(weights, tags, gains, panels)
        for buyer in range(buying):
            gain = np.int64(gains[buyer])
            total += int(gain & ~_PLACE)
            demand[np.uint32(panels[buyer] * SHORT_LANES + (gain & _PLACE))] += gain > _PLACE
        lowest = min(lowest, total / SKETCH_ONE)
        if lowest < enough:
            break
        for crowd in range(width // _CROWD):
            excess = np.float32(_PULL_MOMENTUM) * crowd_drift[crowd * _CROWD]
            for good in range(_CROWD):
                excess += demand[np.uint32(crowd * _CROWD + good)]
            for good in range(_CROWD):
                crowd_drift[np.uint32(crowd * _CROWD + good)] = excess
        for good in range(sold):
            excess = min(demand[good], np.float32(_MOST_DEMAND))
            drift[good] = np.float32(_MOMENTUM) * drift[good] + excess
            moved = prices[good] + worth[good] * (step * drift[good] + pull * crowd_drift[good])
            prices[good] = min(max(moved, np.float32(0)), np.float32(SKETCH_ONE))
        step, pull = step * np.float32(_DECAY), pull * np.float32(_PULL_DECAY)
    for good in range(sold):
        prices[good] *= np.float32(1 / SKETCH_ONE)
    return lowest, prices[:sold]
