"""The four innermost loops of kJ, in plain Numba, and the one door to their vector forms.

A kernel that calls one of these gets the function of the same name in `simd.py`, which is written
in LLVM's own instructions. Where that does not compile, it gets the plain loop here, which gives
the same answers more slowly. No other module imports `simd.py`.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from vidrec_lab.algorithms.arrays import Array, Floats, Ints
from vidrec_lab.algorithms.compiled import kernel

LANES = 16  # 32-bit numbers in a vector
SHORT_LANES = 32  # 16-bit numbers in a vector
RUNS = 16  # numbers in the sketch of a signature
SKETCH_ONE = 2046 * SHORT_LANES  # a SimC of 1 in 16 bits, of which the lowest five hold a place
_BARE: Any = {"_nrt": False, "forceinline": True}  # no call, and no counting of references


def _vector_form(name: str, kinds: tuple[Any, ...]) -> Callable[..., Any]:
    from vidrec_lab.fast import simd

    instructions = numba.extending.intrinsic(getattr(simd, name))

    def call(*arguments: Any) -> Any:
        return instructions(*arguments)

    trial: Any = _BARE | {"no_cpython_wrapper": True}
    numba.njit(call, **trial).compile((numba.types.Tuple(kinds),))
    return call


def _vectorised(plain: Callable[..., Any]) -> Any:
    @overload(plain, strict=False, jit_options=_BARE)
    def choose(*kinds: Any) -> Callable[..., Any]:
        try:
            return _vector_form(plain.__name__, kinds)
        except Exception as error:  # a new Numba or LLVM may break it in any way
            warnings.warn(f"using the slower, plain {plain.__name__}: {error!r}", stacklevel=1)
            return plain

    return plain


@kernel()
def aligned(size: int, kind: Any) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 64, kind)
    start = np.int64(-np.int64(spare.ctypes.data) & 63) // spare.itemsize
    return spare[start : start + size]


@_vectorised
def emd_panel(rows: Floats, panels: Floats, out: Floats, panel: int) -> None:
    """Write the mean absolute difference of each row from each signature of one panel."""
    share = np.float32(1 / rows.shape[1])
    for row in range(len(rows)):
        for lane in range(LANES):
            out[row, panel * LANES + lane] = 0
        for block in range(rows.shape[1]):
            for lane in range(LANES):
                gap = abs(panels[panel, block, lane] - rows[row, block])
                out[row, panel * LANES + lane] += gap * share


@_vectorised
def relax(weights: Ints, prices: Ints, reach: Ints, closed: Ints, row: int, base: int) -> int:
    """Lower `reach` to `base - weights[row] + prices`, and give `(reach | closed).min()`."""
    nearest = np.int32(2**31 - 1)
    for j in range(len(reach)):
        reach[j] = min(reach[j], np.int32(base - weights[row, j] + prices[j]))
        nearest = min(nearest, np.int32(reach[j] | closed[j]))
    return int(nearest)


@_vectorised
def weigh(
    goods: Ints, buyers: Ints, weights: Ints, good: int, scale: float, slack: int, limit: int
) -> int:
    """Write SimC, rounded up, between one sketch of `goods` and all `buyers`; give the largest.

    The distance of two sketches is their L1 distance, capped at 16 bits, less `slack`.
    """
    panel, place, largest = good // SHORT_LANES, good % SHORT_LANES, 0
    for group in range(len(buyers)):
        for lane in range(SHORT_LANES):
            distance = 0
            for run in range(RUNS):
                distance += abs(int(goods[panel, run, place]) - int(buyers[group, run, lane]))
            distance = max(min(distance, 0xFFFF) - slack, 0)
            near = np.float32(scale) * np.float32(SKETCH_ONE)
            weight = int(near / (np.float32(scale) + np.float32(distance))) | SHORT_LANES - 1
            weights[group, good, lane] = weight + 1 + place if distance <= limit else 0
            largest = max(largest, int(weights[group, good, lane]))
    return largest


@_vectorised
def best_buys(weights: Ints, prices: Ints, gains: Ints, panels: Ints) -> None:
    """For each buyer, write the most that a good's weight exceeds its price, and the good's panel.

    Each price is given twice, in the two halves of 32 bits.
    """
    for group in range(len(weights)):
        for lane in range(SHORT_LANES):
            best, where = 0, 0
            for good in range(weights.shape[1]):
                gain = np.int64(weights[group, good, lane]) - (np.int64(prices[good]) & 0xFFFF)
                if gain > best:
                    best, where = int(gain), good // SHORT_LANES
            gains[group * SHORT_LANES + lane], panels[group * SHORT_LANES + lane] = best, where
