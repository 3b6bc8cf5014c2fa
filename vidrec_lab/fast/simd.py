"""The innermost loops of kJ and of EASE, written as vector instructions for kernels to call.

LLVM maps the vectors to whatever the processor has. Its own vectoriser spends about as long on
remainders, overlap checks and adding up lanes as on the work, since the rows here are short.
Arrays must be contiguous, and as wide as a whole number of vectors.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from vidrec_lab.algorithms.arrays import Array
from vidrec_lab.algorithms.compiled import kernel

LANES = 16  # 32-bit numbers in a vector
SHORT_LANES = 32  # 16-bit numbers in a vector
RUNS = 16  # of a signature's sorted values
SKETCH_SIZE = RUNS + 3  # the sum of each run, the total of either half of those, and the magnitude
SKETCH_ONE = 2046 * SHORT_LANES  # a SimC of 1 in 16 bits, of which the lowest five hold a place
_FAR = 2  # the ratio from which two magnitudes lie far apart
intrinsic: Any = extending.intrinsic  # whose first argument is not the caller's
_FEATURES = vars(config)["CPU_FEATURES"] or get_host_cpu_features()
# Signatures compared with a panel at once: as many as there are registers for their totals.
_DEPTH = 8 if "+avx512f" in _FEATURES else 5
_index, _short, _single = ir.IntType(64), ir.IntType(16), ir.FloatType()
_FLOATS, _INTS = ir.VectorType(_single, LANES), ir.VectorType(ir.IntType(32), LANES)
_SHORTS = ir.VectorType(_short, SHORT_LANES)
_NAMES = {_FLOATS: "v16f32", _INTS: "v16i32", _SHORTS: "v32i16"}


@kernel()
def aligned(size: int, kind: Any) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 64, kind)
    start = np.int64(-np.int64(spare.ctypes.data) & 63) // spare.itemsize
    return spare[start : start + size]


class _Table:
    """An array argument, read and written a vector at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        if kind.layout != "C":
            raise TypeError("vector loops need contiguous arrays")
        array = context.make_array(kind)(context, builder, value)
        self.builder, self.data = builder, array.data
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        whole = _SHORTS if kind.dtype.bitwidth == 16 else _INTS
        self.vector = _FLOATS if kind.dtype == types.float32 else whole

    def at(self, line: Any, width: Any, place: Any) -> Any:
        """A pointer to the number at `line * width + place`."""
        line, width, place = (_index(n) if isinstance(n, int) else n for n in (line, width, place))
        return self.builder.gep(self.data, [self.builder.add(self.builder.mul(line, width), place)])

    def lanes(self, *where: Any) -> Any:
        return self.builder.bitcast(self.at(*where), self.vector.as_pointer())

    def load(self, *where: Any) -> Any:
        return self.builder.load(self.lanes(*where), align=2)

    def store(self, value: Any, *where: Any) -> None:
        self.builder.store(value, self.lanes(*where), align=2)


def _emitted(body: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator for Numba that calls `body(builder, *arguments)`, with arrays as tables."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = (
            _Table(context, builder, kind, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        return body(builder, *arguments)

    return generate


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    result = kind.element if name.startswith("vector.reduce") else kind
    shape = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{_NAMES[kind]}")
    return builder.call(function, values)


def _spread(builder: Any, value: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def _shorts(builder: Any, value: Any) -> Any:
    return _spread(builder, builder.trunc(value, _short), SHORT_LANES)


def _steps(builder: Any, stop: Any, step: int, start: Any = None) -> Any:
    return cgutils.for_range_slice(builder, start or _index(0), stop, _index(step))


def _fold(join: Callable[[Any, Any], Any], values: list[Any]) -> Any:
    """Join as a balanced tree, so that few instructions wait for one another."""
    half = len(values) // 2
    return join(_fold(join, values[:half]), _fold(join, values[half:])) if half else values[0]


@intrinsic
def emd_panel(_: Any, rows: Any, panels: Any, out: Any, panel: Any) -> Any:
    """Write the mean absolute difference of each row from each signature of one panel."""

    def body(builder: Any, rows: _Table, panels: _Table, out: _Table, panel: Any) -> None:
        count, blocks = rows.shape
        share = _spread(builder, builder.fdiv(_single(1), builder.sitofp(blocks, _single)))
        last, first_block = builder.sub(count, _index(1)), builder.mul(panel, blocks)
        with _steps(builder, count, _DEPTH) as (row, _):
            # Past the last row, repeat it: the same values go to the same place.
            wanted = [builder.add(row, _index(step)) for step in range(_DEPTH)]
            lines = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in wanted]
            totals = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in lines]
            with _steps(builder, blocks, 1) as (block, _):
                theirs = panels.load(builder.add(first_block, block), LANES, 0)
                for line, total in zip(lines, totals, strict=True):
                    ours = _spread(builder, builder.load(rows.at(line, blocks, block)))
                    gap = _call(builder, "fabs", builder.fsub(theirs, ours))
                    builder.store(_call(builder, "fmuladd", gap, share, builder.load(total)), total)
            column = builder.mul(panel, _index(LANES))
            for line, total in zip(lines, totals, strict=True):
                out.store(builder.load(total), line, out.shape[1], column)

    return types.void(rows, panels, out, types.int64), _emitted(body)


@intrinsic
def relax(_: Any, weights: Any, prices: Any, reach: Any, closed: Any, row: Any, base: Any) -> Any:
    """Lower `reach` to `base - weights[row] + prices`, and give `(reach | closed).min()`."""

    def body(builder: Any, *arguments: Any) -> Any:
        weights, prices, reach, closed, row, base = arguments
        base, width = _spread(builder, base), weights.shape[1]
        nearest = cgutils.alloca_once_value(builder, _INTS([2**31 - 1] * LANES))
        with _steps(builder, width, LANES) as (j, _):
            cost = builder.sub(prices.load(0, 0, j), weights.load(row, width, j))
            through = _call(builder, "smin", reach.load(0, 0, j), builder.add(base, cost))
            reach.store(through, 0, 0, j)
            still_open = builder.or_(through, closed.load(0, 0, j))
            builder.store(_call(builder, "smin", builder.load(nearest), still_open), nearest)
        return builder.sext(_call(builder, "vector.reduce.smin", builder.load(nearest)), _index)

    return types.int64(weights, prices, reach, closed, types.int64, types.int32), _emitted(body)


def _l1(builder: Any, ours: list[Any], theirs: list[Any]) -> Any:
    """The L1 distance of sketches, by |a - b| = (max(a, b) - a) + (max(a, b) - b).

    With each half's total at hand, that takes two instructions a run. A half's sum overflows only
    beyond 128 grey levels, and then makes the distance too small, which is safe.
    """
    greater, gaps = [_call(builder, "smax", ours[run], theirs[run]) for run in range(RUNS)], []
    for half, runs in enumerate((greater[: RUNS // 2], greater[RUNS // 2 :])):
        total = _fold(builder.add, runs)
        gaps += [builder.sub(total, sketch[RUNS + half]) for sketch in (ours, theirs)]
    return _fold(lambda *pair: _call(builder, "uadd.sat", *pair), gaps)


def _sketch_distance(builder: Any, ours: list[Any], theirs: list[Any]) -> Any:
    """A lower bound on the EMD between one signature and each of a panel, by their sketches.

    Where the magnitudes lie far apart, their difference is nearly the EMD, and costs far less.
    """
    own, least, most = (
        builder.zext(builder.extract_element(sketch[-1], _index(lane)), _index)
        for sketch, lane in ((ours, 0), (theirs, 0), (theirs, SHORT_LANES - 1))
    )
    gaps = (
        builder.icmp_signed("<", builder.mul(small, _index(_FAR)), large)
        for small, large in ((most, own), (own, least))
    )
    distance = cgutils.alloca_once(builder, _SHORTS)
    with builder.if_else(builder.or_(*gaps)) as (far, close):
        with far:
            ends = (_call(builder, end, ours[-1], theirs[-1]) for end in ("umax", "umin"))
            builder.store(builder.sub(*ends), distance)
        with close:
            builder.store(_l1(builder, ours, theirs), distance)
    return builder.load(distance)


def _quotients(builder: Any, near: Any, scale: Any, distances: Any) -> Any:
    """`near / (scale + distances)`, rounded down. The even lanes and the odd ones stay in place."""
    pairs, half = builder.bitcast(distances, _INTS), _INTS([16] * LANES)
    even, odd = (
        builder.fptosi(builder.fdiv(near, builder.fadd(scale, builder.sitofp(one, _FLOATS))), _INTS)
        for one in (builder.and_(pairs, _INTS([0xFFFF] * LANES)), builder.lshr(pairs, half))
    )
    return builder.bitcast(builder.or_(even, builder.shl(odd, half)), _SHORTS)


@intrinsic
def weigh(
    _: Any, goods: Any, buyers: Any, weights: Any, good: Any, scale: Any, slack: Any, limit: Any
) -> Any:
    """Write SimC, rounded up, between one sketch of `goods` and all `buyers`; give the largest.

    The distance of two sketches is capped at 16 bits, and lowered by `slack`.
    """

    def body(builder: Any, *arguments: Any) -> Any:
        goods, buyers, weights, good, scale, slack, limit = arguments
        lines = range(0, size := SKETCH_SIZE * SHORT_LANES, SHORT_LANES)
        panel, place = (cut(good, _index(SHORT_LANES)) for cut in (builder.udiv, builder.urem))
        ours = [
            _shorts(builder, builder.load(goods.at(panel, size, builder.add(place, _index(line)))))
            for line in lines
        ]
        near = _spread(builder, builder.fmul(scale, _single(SKETCH_ONE)))
        scale, tag = _spread(builder, scale), builder.add(place, _index(1))
        largest = cgutils.alloca_once_value(builder, _SHORTS(None))
        with _steps(builder, buyers.shape[0], 1) as (group, _):
            distance = _sketch_distance(builder, ours, [buyers.load(group, size, n) for n in lines])
            distance = _call(builder, "usub.sat", distance, _shorts(builder, slack))
            whole = _quotients(builder, near, scale, distance)
            above = builder.or_(whole, _SHORTS([31] * SHORT_LANES))
            allowed = builder.icmp_unsigned("<=", distance, _shorts(builder, limit))
            tagged = builder.add(above, _shorts(builder, tag))
            weight = builder.select(allowed, tagged, _SHORTS(None))
            line = builder.add(builder.mul(group, weights.shape[1]), good)
            weights.store(weight, line, SHORT_LANES, 0)
            builder.store(_call(builder, "umax", builder.load(largest), weight), largest)
        return builder.zext(_call(builder, "vector.reduce.umax", builder.load(largest)), _index)

    numbers = types.int64, types.float32, types.int64, types.int64
    return types.int64(goods, buyers, weights, *numbers), _emitted(body)


@intrinsic
def best_buys(_: Any, weights: Any, prices: Any, gains: Any, panels: Any) -> Any:
    """For each buyer, write the most that a good's weight exceeds its price, and the good's panel.

    Each price is given twice, in the two halves of 32 bits.
    """

    def body(builder: Any, weights: _Table, prices: _Table, gains: _Table, panels: _Table) -> None:
        groups, goods, _ = weights.shape
        with _steps(builder, groups, 1) as (group, _):
            best, where = (cgutils.alloca_once_value(builder, _SHORTS(None)) for _ in range(2))
            with _steps(builder, goods, SHORT_LANES) as (first, panel):
                line, found = builder.add(builder.mul(group, goods), first), []
                for step in range(SHORT_LANES):
                    price = _spread(builder, builder.load(prices.at(first, 1, step)))
                    weight = weights.load(line, SHORT_LANES, step * SHORT_LANES)
                    found += [_call(builder, "usub.sat", weight, builder.bitcast(price, _SHORTS))]
                gain = _fold(lambda *pair: _call(builder, "umax", *pair), found)
                better = builder.icmp_unsigned(">", gain, builder.load(best))
                for kept, new in ((best, gain), (where, _shorts(builder, panel))):
                    builder.store(builder.select(better, new, builder.load(kept)), kept)
            gains.store(builder.load(best), group, SHORT_LANES, 0)
            panels.store(builder.load(where), group, SHORT_LANES, 0)

    return types.void(weights, prices, gains, panels), _emitted(body)


@intrinsic
def add_total(_: Any, source: Any, target: Any, rows: Any, start: Any, stop: Any) -> Any:
    """With `some = rows[start:stop]`, do `target[some] += source[some].sum(axis=0)`.

    A row of either table is one vector.
    """

    def body(builder: Any, *arguments: Any) -> None:
        source, target, rows, start, stop = arguments
        total = cgutils.alloca_once_value(builder, _FLOATS(None))
        with _steps(builder, stop, 1, start) as (at, _):
            row = builder.zext(builder.load(rows.at(0, 0, at)), _index)
            builder.store(builder.fadd(builder.load(total), source.load(row, LANES, 0)), total)
        with _steps(builder, stop, 1, start) as (at, _):
            where = builder.zext(builder.load(rows.at(0, 0, at)), _index), LANES, 0
            target.store(builder.fadd(target.load(*where), builder.load(total)), *where)

    return types.void(source, target, rows, types.int64, types.int64), _emitted(body)
