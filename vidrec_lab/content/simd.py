"""The three innermost loops of kJ, written as vector instructions.

LLVM maps the vectors to whatever the processor has. Its own vectoriser spends about as long on
remainders, overlap checks and adding up lanes as on the work, since the rows here are short.
Arrays must be contiguous, and as wide as a whole number of `LANES`.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # numbers in a vector
# Signatures compared with a panel at once: as many as there are registers for their totals.
DEPTH = 8 if binding.get_host_cpu_features().get("avx512f") else 5
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_index = ir.IntType(64)


class _Table:
    """An array argument, read and written a vector at a time."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        if kind.layout != "C":
            raise TypeError("vector loops need contiguous arrays")
        array = context.make_array(kind)(context, builder, value)
        self.builder, self.data = builder, array.data
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self.vector = {types.float32: _FLOATS, types.int32: _INTS}[kind.dtype]

    def at(self, line: Any, place: Any) -> Any:
        start = self.builder.mul(line, self.shape[-1])
        return self.builder.gep(self.data, [self.builder.add(start, place)])

    def _lanes(self, line: Any, group: Any) -> Any:
        pointer = self.at(line, self.builder.mul(group, _index(LANES)))
        return self.builder.bitcast(pointer, self.vector.as_pointer())

    def load(self, line: Any, group: Any) -> Any:
        return self.builder.load(self._lanes(line, group), align=4)

    def store(self, value: Any, line: Any, group: Any) -> None:
        self.builder.store(value, self._lanes(line, group), align=4)

    def groups(self) -> Any:
        return cgutils.for_range(self.builder, self.builder.udiv(self.shape[-1], _index(LANES)))


def _tables(context: Any, builder: Any, signature: Any, arguments: Any) -> list[_Table]:
    pairs = zip(signature.args, arguments, strict=True)
    return [_Table(context, builder, *pair) for pair in pairs if isinstance(pair[0], types.Array)]


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    result = kind.element if name.startswith("vector.reduce") else kind
    full_name = f"llvm.{name}.v{LANES}{'f32' if kind == _FLOATS else 'i32'}"
    shape = ir.FunctionType(result, [kind] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), values)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _index(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _emd_tile(_: Any, rows: Any, panels: Any, out: Any, row: Any, panel: Any) -> Any:
    """Write the EMD of `DEPTH` rows from `row` on, against the signatures of one panel."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, panels, out = _tables(context, builder, signature, arguments)
        (row, panel), (count, blocks) = arguments[3:], rows.shape
        # Past the last row, repeat it: the same values go to the same place.
        last = builder.sub(count, _index(1))
        wanted = [builder.add(row, _index(step)) for step in range(DEPTH)]
        lines = [builder.select(builder.icmp_signed("<", at, last), at, last) for at in wanted]
        totals = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in lines]
        single = ir.FloatType()
        share = _spread(builder, builder.fdiv(single(1), builder.sitofp(blocks, single)))
        with cgutils.for_range(builder, blocks) as block:
            theirs = panels.load(builder.mul(panel, blocks), block.index)
            for line, total in zip(lines, totals, strict=True):
                ours = _spread(builder, builder.load(rows.at(line, block.index)))
                gap = _call(builder, "fabs", builder.fsub(theirs, ours))
                builder.store(_call(builder, "fmuladd", gap, share, builder.load(total)), total)
        for line, total in zip(lines, totals, strict=True):
            out.store(builder.load(total), line, panel)

    return types.void(rows, panels, out, types.int64, types.int64), emit


def _best_buy(_: Any, weights: Any, tags: Any, row: Any) -> Any:
    """`max(0, (weights[row] + tags).max())`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        weights, tags = _tables(context, builder, signature, arguments)
        best = cgutils.alloca_once_value(builder, _INTS(None))
        with weights.groups() as group:
            worth = weights.load(arguments[2], group.index)
            value = builder.add(worth, tags.load(_index(0), group.index))
            builder.store(_call(builder, "smax", builder.load(best), value), best)
        return _call(builder, "vector.reduce.smax", builder.load(best))

    return types.int32(weights, tags, types.int64), emit


def _relax(_: Any, weights: Any, prices: Any, reach: Any, closed: Any, row: Any, base: Any) -> Any:
    """Lower `reach` to `base - weights[row] + prices`, and give `(reach | closed).min()`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        weights, prices, reach, closed = _tables(context, builder, signature, arguments)
        row, base = arguments[4], _spread(builder, arguments[5])
        nearest = cgutils.alloca_once_value(builder, _INTS([2**31 - 1] * LANES))
        with weights.groups() as group:
            here = _index(0), group.index
            cost = builder.sub(prices.load(*here), weights.load(row, group.index))
            through = _call(builder, "smin", reach.load(*here), builder.add(base, cost))
            reach.store(through, *here)
            still_open = builder.or_(through, closed.load(*here))
            builder.store(_call(builder, "smin", builder.load(nearest), still_open), nearest)
        return _call(builder, "vector.reduce.smin", builder.load(nearest))

    return types.int32(weights, prices, reach, closed, types.int64, types.int32), emit


emd_tile: Any = intrinsic(_emd_tile)
best_buy: Any = intrinsic(_best_buy)
relax: Any = intrinsic(_relax)
