"""4x4 matrix arithmetic as 16-wide LLVM vectors, which Numba does not find by itself.

Arrays must be C-ordered float64, and offsets count their elements. Nothing is checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_MATRIX = ir.VectorType(ir.DoubleType(), 16)
_FUSE = ("contract",)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _MATRIX.as_pointer())


def _shuffle(builder: Any, matrix: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(matrix, matrix, ir.Constant(ir.VectorType(ir.IntType(32), 16), lanes))


def _add_product(builder: Any, total: Any, a: Any, b: Any) -> Any:
    product = builder.fmul(a, b, flags=_FUSE)
    return product if total is None else builder.fadd(total, product, flags=_FUSE)


@intrinsic
def combine(typing: Any, out: Any, at: Any, table: Any, start: Any, first: Any, second: Any) -> Any:
    """Set out[at] to A + first * B + second * C, for the three matrices that begin at table[start]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        terms = _address(context, builder, signature.args[2], args[2], args[3])
        total = builder.load(terms, align=8)
        for i, factor in enumerate(args[4:], 1):
            lane = builder.insert_element(ir.Constant(_MATRIX, None), factor, ir.IntType(32)(0))
            term = builder.load(builder.gep(terms, [ir.IntType(32)(i)]), align=8)
            total = _add_product(builder, total, _shuffle(builder, lane, [0] * 16), term)
        builder.store(total, _address(context, builder, signature.args[0], args[0], args[1]), align=8)

    return types.void(out, types.intp, table, types.intp, types.float64, types.float64), generate


@intrinsic
def premultiply(typing: Any, matrices: Any, at: Any, by: Any) -> Any:
    """Set matrices[at] to matrices[by] @ matrices[at]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (_address(context, builder, signature.args[0], args[0], i) for i in args[1:])
        left, right, total = builder.load(source, align=8), builder.load(target, align=8), None
        for k in range(4):
            column = _shuffle(builder, left, [4 * (lane // 4) + k for lane in range(16)])
            row = _shuffle(builder, right, [4 * k + lane % 4 for lane in range(16)])
            total = _add_product(builder, total, column, row)
        builder.store(total, target, align=8)

    return types.void(matrices, types.intp, types.intp), generate
