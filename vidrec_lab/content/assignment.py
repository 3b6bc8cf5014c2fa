"""The best one-to-one matching of two series, and upper bounds on it, compiled.

Weights are 32-bit integers whose low bits hold their column, so one vector minimum or maximum
gives both a value and its place. That leaves SimC at least 19 bits for a 10-minute video.
"""

import numpy as np

from vidrec_lab.arrays import Floats, Ints
from vidrec_lab.compiled import kernel
from vidrec_lab.content.simd import best_buy, relax

ONE = 1 << 29  # a SimC of 1; sums of three still fit
_NEVER = (1 << 31) - 1
# How prices move. These change only how soon a bound gets tight, never an answer.
_ROUNDS, _FIRST_STEP, _DECAY, _MOMENTUM, _MOST_DEMAND, _OPENING = 36, 0.08, 0.9, 0.8, 5, 0.6


@kernel()
def column_mask(columns: int) -> int:
    mask = 15
    while mask < columns - 1:
        mask = 2 * mask + 1
    return mask


@kernel(error_model="numpy")
def weights_of(distances: Floats, columns: int, scale: float, threshold: float) -> Ints:
    """SimC, rounded up; 0 beyond `threshold`, and in the padding after `columns`."""
    mask = np.int32(column_mask(columns))
    weights = np.empty(distances.shape, np.int32)
    unit, limit, whole = np.float32(scale), np.float32(threshold), np.float32(scale * ONE)
    for i in range(distances.shape[0]):
        for j in range(distances.shape[1]):
            above = np.int32(np.int32(whole / (unit + distances[i, j])) | mask) + np.int32(1)
            allowed = (distances[i, j] <= limit) & (np.int32(j) < np.int32(columns))
            weights[i, j] = above if allowed else np.int32(0)
    return weights


@kernel()
def _opening_prices(weights: Ints, columns: int) -> Floats:
    """Most of what each column is worth at best, above that of the columns that will go unused."""
    best = np.zeros(weights.shape[1], np.int32)
    for i in range(weights.shape[0]):
        for j in range(weights.shape[1]):
            best[j] = max(best[j], weights[i, j])
    # Halving finds the level closely enough, and compiles far sooner than a sort.
    level, unused = 0, columns - len(weights)
    for halving in range(10):
        below, trial = 0, np.int32(level + (ONE >> halving))
        for j in range(columns):
            below += best[j] < trial
        level = int(trial) if below <= unused else level
    prices = np.empty(len(best), np.float32)
    for j in range(len(best)):
        prices[j] = _OPENING * max(best[j] - level, 0)
    return prices


@kernel()
def price_bound(weights: Ints, columns: int, enough: float) -> float:
    """A bound from the dual: put a price on each column, and let each row take its best buy.

    Any prices give a bound. Raising those of columns that several rows want tightens it; stop
    once it is below `enough`.
    """
    rows, width = weights.shape
    mask = np.int32(column_mask(columns))
    prices, drift = _opening_prices(weights, columns), np.zeros(width, np.float32)
    tags, demand = np.empty(width, np.int32), np.empty(width, np.float32)
    lowest, step = np.inf, np.float32(0)
    for turn in range(_ROUNDS):
        total = 0
        for j in range(width):
            price = np.int32(np.int32(prices[j]) & ~mask)
            total += int(price)
            tags[j], demand[j] = np.int32(j) - price, -1
        for i in range(rows):
            best = best_buy(weights, tags, i)
            total += best & ~mask
            demand[best & mask] += best > mask
        lowest = min(lowest, total / ONE)
        if lowest < enough:
            break
        step = np.float32(_FIRST_STEP * total / rows) if turn == 0 else step * np.float32(_DECAY)
        for j in range(width):
            drift[j] = np.float32(_MOMENTUM) * drift[j] + min(demand[j], np.float32(_MOST_DEMAND))
            prices[j] = min(max(prices[j] + step * drift[j], np.float32(0)), np.float32(ONE))
    return lowest


@kernel()
def assign(weights: Ints, columns: int) -> Ints:
    """Each row's column in a matching of greatest weight, by shortest augmenting paths.

    There must be no more rows than `columns`.
    """
    rows, width = weights.shape
    mask = np.int32(column_mask(columns))
    prices, owner = np.zeros(width, np.int32), np.full(width, -1, np.int32)
    chosen = np.full(rows, -1, np.int32)
    reach, closed = np.empty(width, np.int32), np.empty(width, np.int32)
    visited, bases = np.empty(rows, np.int32), np.empty(rows, np.int32)
    for start in range(rows):
        for j in range(width):
            reach[j], closed[j] = _NEVER, j if j < columns else _NEVER
        row, base = start, np.int32(ONE + mask + 1)
        for visit in range(rows):
            visited[visit], bases[visit] = row, base
            nearest = relax(weights, prices, reach, closed, row, base)
            column, length = nearest & mask, np.int32(nearest & ~mask)
            if owner[column] < 0:
                break
            closed[column], row = _NEVER, owner[column]
            base = np.int32(length + weights[row, column] - prices[column])
        while column >= 0:
            # Finding each step's row again is cheaper than noting it in the loop above.
            visit = 0
            while bases[visit] - weights[visited[visit], column] + prices[column] != reach[column]:
                visit += 1
            row = owner[column] = visited[visit]
            column, chosen[row] = chosen[row], column
        for j in range(columns):
            prices[j] += length - reach[j] if closed[j] == _NEVER else 0
    return chosen
