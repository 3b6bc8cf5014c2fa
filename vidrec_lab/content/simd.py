"""The innermost loop of the EMD matrix, written as vector instructions.

LLVM maps the vectors to whatever the processor has. Left to itself it would vectorise along the
64 blocks, and then spend as long again adding up the lanes of each result.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16  # signatures side by side in a panel
DEPTH = 8  # signatures compared with a panel at once


def _emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = ir.VectorType(ir.FloatType(), LANES)
    index = ir.IntType(64)
    absolute, multiply_add = (
        cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * arity), f"llvm.{name}.v{LANES}f32"
        )
        for name, arity in (("fabs", 1), ("fmuladd", 3))
    )
    arrays = [
        context.make_array(signature.args[at])(context, builder, arguments[at]) for at in range(3)
    ]
    rows, panels, out = (array.data for array in arrays)
    row_count, blocks = cgutils.unpack_tuple(builder, arrays[0].shape)
    _, width = cgutils.unpack_tuple(builder, arrays[2].shape)
    row, panel = arguments[3:]

    def at(base: Any, line: Any, line_length: Any, place: Any) -> Any:
        return builder.gep(base, [builder.add(builder.mul(line, line_length), place)])

    def as_vector(pointer: Any) -> Any:
        return builder.bitcast(pointer, vector.as_pointer())

    def spread(value: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector, None), value, index(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        return builder.shuffle_vector(first, first, zeros)

    # Past the last row, repeat it: the same values go to the same place.
    last = builder.sub(row_count, index(1))
    wanted = [builder.add(row, index(step)) for step in range(DEPTH)]
    lines = [builder.select(builder.icmp_signed("<", r, last), r, last) for r in wanted]
    totals = [cgutils.alloca_once_value(builder, ir.Constant(vector, None)) for _ in lines]
    share = spread(builder.fdiv(ir.FloatType()(1), builder.sitofp(blocks, ir.FloatType())))
    with cgutils.for_range(builder, blocks) as loop:
        lanes = at(as_vector(panels), panel, blocks, loop.index)
        theirs = builder.load(lanes, align=4)
        for line, total in zip(lines, totals, strict=True):
            ours = spread(builder.load(at(rows, line, blocks, loop.index)))
            gap = builder.call(absolute, [builder.fsub(theirs, ours)])
            builder.store(builder.call(multiply_add, [gap, share, builder.load(total)]), total)
    for line, total in zip(lines, totals, strict=True):
        place = builder.mul(panel, index(LANES))
        builder.store(builder.load(total), as_vector(at(out, line, width, place)), align=4)
    return context.get_dummy_value()


def _typed(_: Any, rows: Any, panels: Any, out: Any, row: Any, panel: Any) -> Any:
    """Write the EMD of `DEPTH` rows from `row` on, against the signatures of one panel."""
    if any(array.layout != "C" or array.dtype != types.float32 for array in (rows, panels, out)):
        return None
    return types.void(rows, panels, out, types.int64, types.int64), _emit


emd_tile: Any = intrinsic(_typed)
