"""A number type for kernels that holds eight frames at once, in one SIMD register or a few.

Code that reads through `get` and writes through `put` runs one frame on arrays of shape (n,), and eight on
C-ordered arrays of shape (n, 8). Nothing is checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _spread(builder: Any, value: Any) -> Any:
    """Return a value as lanes, repeating it if it is one number."""
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


def _define(operation: Any, instruction: str) -> None:
    operands = (_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*(_spread(builder, a) for a in args), flags=("contract",))

    type_callable(operation)(lambda context: lambda a, b: _lanes if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(operation, *pair)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    if signature.args[0].ndim == 2:
        data = builder.bitcast(data, _VECTOR.as_pointer())
    return builder.gep(data, [args[1]], inbounds=True)


@intrinsic
def get(typing: Any, array: Any, index: Any) -> Any:
    """Return array[index]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return (_lanes if array.ndim == 2 else types.float64)(array, types.intp), generate


@intrinsic
def put(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Set array[index]. One number fills all lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = _spread(builder, args[2]) if array.ndim == 2 else args[2]
        builder.store(value, _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, value), generate
