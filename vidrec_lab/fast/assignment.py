"""The best one-to-one matching of two series, compiled.

Weights are 32-bit integers whose low bits are free to hold a column, so one vector minimum gives
both a value and its place. That leaves SimC at least 18 bits for a 10-minute video.
"""

import numpy as np

from vidrec_lab.algorithms.arrays import Floats, Ints
from vidrec_lab.algorithms.compiled import kernel
from vidrec_lab.fast.simd import aligned, relax

ONE = 1 << 28  # a SimC of 1; sums of seven still fit
_NEVER = (1 << 31) - 1
_PADDING_PRICE = 3 * ONE  # keeps the length of a path to the padding from going negative


@kernel()
def _column_mask(columns: int) -> int:
    mask = 15
    while mask < columns - 1:
        mask = 2 * mask + 1
    return mask


@kernel(error_model="numpy")
def weights_of(distances: Floats, columns: int, scale: float, threshold: float) -> Ints:
    """SimC, rounded up, and 0 beyond `threshold`. One more row of zeros follows, for `assign`."""
    mask, (rows, width) = np.int32(_column_mask(columns)), distances.shape
    weights = aligned((rows + 1) * width, np.int32).reshape(rows + 1, width)
    unit, limit, whole = np.float32(scale), np.float32(threshold), np.float32(scale * ONE)
    for i in range(rows):
        for j in range(width):
            above = np.int32(np.int32(whole / (unit + distances[i, j])) | mask) + np.int32(1)
            weights[i, j] = above if distances[i, j] <= limit else np.int32(0)
    for j in range(width):
        weights[rows, j] = 0
    return weights


@kernel()
def _set_aside(opening: Floats, nobody: int, prices: Ints, owner: Ints) -> int:
    """Give `nobody` the cheapest columns that the rows will not need, all at one price.

    Returns that price, which no other is below.
    """
    columns = len(opening)
    mask, spare, level = np.int32(_column_mask(columns)), columns - nobody, np.int32(0)
    for j in range(columns):
        prices[j] = np.int32(opening[j] * np.float32(ONE)) & ~mask
    # Halving finds the highest price among them, and compiles far sooner than a sort.
    bit = ONE
    while bit > mask:
        below, trial = np.int32(0), np.int32(level + bit)
        for j in range(columns):
            below = np.int32(below + (prices[j] < trial))
        level, bit = trial if below < spare else level, bit // 2
    for j in range(columns):
        prices[j] = max(prices[j], level)
        if spare and prices[j] == level:
            owner[j], spare = nobody, spare - 1
    return int(level)


@kernel()
def _mark_down(weights: Ints, gains: Ints, lowest: int, owner: Ints, prices: Ints) -> None:
    """Lower each unowned column's price until some row wants it, which shortens the paths."""
    offers = np.full(weights.shape[1], lowest, np.int32)
    for row in range(len(weights) - 1):
        gain = gains[row]
        for j in range(len(offers)):
            offers[j] = max(offers[j], np.int32(weights[row, j] - gain))
    for j in range(len(prices)):
        prices[j] = offers[j] if owner[j] < 0 else prices[j]


@kernel()
def assign(weights: Ints, opening: Floats, enough: float) -> Ints:
    """Each row's column in a matching of greatest weight, by shortest augmenting paths.

    `opening` holds a price from 0 to 1 for each column, and there are no fewer columns than rows.
    Any prices give a best matching; good ones give it sooner. The result is empty if the total
    SimC proves to be below `enough`.
    """
    nobody, width, columns = len(weights) - 1, weights.shape[1], len(opening)
    mask = np.int32(_column_mask(columns))
    lines = aligned(5 * width, np.int32).reshape(5, width)
    prices, owner, reach, closed, unclosed = lines[0], lines[1], lines[2], lines[3], lines[4]
    steps = np.empty((4, nobody + 1), np.int32)
    chosen, gains, visited, bases = steps[0], steps[1], steps[2], steps[3]
    for j in range(width):
        prices[j], owner[j], unclosed[j] = _PADDING_PRICE, -1, j if j < columns else _NEVER
    lowest, origin = _set_aside(opening, nobody, prices, owner), np.int32(ONE + mask + 1)
    for row in range(nobody):
        for j in range(width):
            reach[j] = _NEVER
        nearest = relax(weights, prices, reach, unclosed, row, origin)
        gains[row], chosen[row] = origin - (nearest & ~mask), -1
        if owner[nearest & mask] < 0:
            owner[nearest & mask], chosen[row] = row, nearest & mask
    _mark_down(weights, gains, lowest, owner, prices[:columns])
    # Prices and each row's best gain add up to a bound, which falls to the matching's weight.
    bound = -lowest * (columns - nobody)
    for j in range(columns):
        bound += int(prices[j]) + (int(gains[j]) if j < nobody else 0)
    for start in range(nobody):
        if chosen[start] >= 0:
            continue
        if bound < enough * ONE:
            return chosen[:0]
        for j in range(width):
            reach[j], closed[j] = _NEVER, unclosed[j]
        row, base = start, origin
        for visit in range(nobody + 1):
            visited[visit], bases[visit] = row, base
            nearest = relax(weights, prices, reach, closed, row, base)
            column, length = nearest & mask, np.int32(nearest & ~mask)
            if owner[column] < 0:
                break
            closed[column], row = _NEVER, owner[column]
            base = np.int32(length + weights[row, column] - prices[column])
            if row == nobody:  # its columns have one price, so all are reached at once
                chosen[nobody] = column
                for j in range(width):
                    closed[j] = np.int32(_NEVER) if owner[j] == np.int32(nobody) else closed[j]
        while column >= 0:
            # Finding each step's row again is cheaper than noting it in the loop above.
            visit = 0
            while bases[visit] - weights[visited[visit], column] + prices[column] != reach[column]:
                visit += 1
            row = owner[column] = visited[visit]
            column, chosen[row] = chosen[row], column
        for j in range(columns):
            prices[j] += np.int32(length - reach[j]) if closed[j] == _NEVER else np.int32(0)
        bound += int(origin - length - gains[start])
    return chosen[:nobody]
