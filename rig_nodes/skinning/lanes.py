"""The inner step of skinning as explicit LLVM vectors, which Numba does not find by itself.

Arrays are C-ordered, and all floats are of one precision. Nothing is checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_intrinsic: Any = intrinsic  # its declared type counts `typing` among the arguments of a call
_INT = ir.IntType(32)
_FUSE = ("contract",)


class _Vectors:
    """Reads, writes and mixes rows of an intrinsic's array arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.data = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else None
            for kind, value in zip(signature.args, args, strict=True)
        ]
        self.real = context.get_data_type(signature.args[0].dtype)

    def address(self, array: int, row: Any, stride: int, width: int) -> Any:
        start = self.builder.gep(self.data[array], [self.builder.mul(row, row.type(stride))])
        return self.builder.bitcast(start, ir.VectorType(self.real, width).as_pointer())

    def row(self, array: int, row: Any, width: int) -> Any:
        return self.builder.load(self.address(array, row, width, width), align=4)

    def pick(self, vector: Any, lanes: Any) -> Any:
        lanes = list(lanes)
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(lanes))(lanes))

    def blend(self, table: int, rows: int, weights: int, vertex: Any, width: int) -> Any:
        """Return the sum over k < 4 of weights[vertex, k] * table[rows[vertex, k]]."""
        b, total = self.builder, None
        for k in range(4):
            at = b.add(b.mul(vertex, vertex.type(4)), vertex.type(k))
            row = b.zext(b.load(b.gep(self.data[rows], [at])), vertex.type)
            weight = self.pick(self.row(weights, at, 1), [0] * width)
            term = b.fmul(weight, self.row(table, row, width), flags=_FUSE)
            total = term if total is None else b.fadd(total, term, flags=_FUSE)
        return total


@_intrinsic
def blend_and_move(
    typing: Any, out: Any, at: Any, columns: Any, bones: Any, weights: Any, points: Any, vertex: Any
) -> Any:
    """Blend a vertex's four matrices, each 16 lanes by columns, and move its homogeneous point.

    Four values are written from out[3 * at] on: one more than the result, as that is a single store.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        v = _Vectors(context, builder, signature, args)
        point = v.pick(v.row(5, args[6], 4), (lane // 4 for lane in range(16)))
        terms = builder.fmul(v.blend(2, 3, 4, args[6], 16), point, flags=_FUSE)
        for half in 8, 4:
            terms = builder.fadd(
                v.pick(terms, range(half)), v.pick(terms, range(half, 2 * half)), flags=_FUSE
            )
        builder.store(terms, v.address(0, args[1], 3, 4), align=4)

    return types.void(out, types.intp, columns, bones, weights, points, types.intp), generate


@_intrinsic
def blend_eight(typing: Any, out: Any, at: Any, table: Any, rows: Any, weights: Any, vertex: Any) -> Any:
    """Set the eight values from out[8 * at] on to the blend of a vertex's four rows of an (n, 8) table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        v = _Vectors(context, builder, signature, args)
        builder.store(v.blend(2, 3, 4, args[5], 8), v.address(0, args[1], 8, 8), align=4)

    return types.void(out, types.intp, table, rows, weights, types.intp), generate
