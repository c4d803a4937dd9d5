"""Eight doubles that compiled code treats as one number, so that all rays walk in step.

Numba has no such type, and its compiler will not make one from a loop that ends early. Each
operator here is the plain IEEE operation on each lane. The processor does as many lanes at once
as it can, and the bits are the same as if they had been done one by one.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

# Names for the reader: these exist only in compiled code.
Lanes: TypeAlias = Any
Mask: TypeAlias = Any

# A mask's lanes are as wide as the doubles, or most processors would repack it at each use.
_DOUBLES, _BITS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.IntType(64), WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    pass


_lanes, _mask = _Vector("lanes"), _Vector("mask")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _DOUBLES if kind == _lanes else _BITS)


def _spread(builder: Any, value: Any) -> Any:
    """A lone double in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(_DOUBLES(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _truth(builder: Any, mask: Any) -> Any:
    return builder.icmp_signed("<", mask, _BITS(None))


def _define(
    function: Callable[..., Any],
    operands: list[tuple[Any, ...]],
    result: Any,
    emit: Callable[..., Any],
) -> None:
    type_callable(function)(lambda _: lambda a, b=None: result if (a, b) in operands else None)
    for kinds in operands:
        lower_builtin(function, *filter(None, kinds))(
            lambda _, builder, __, values: emit(builder, *(_spread(builder, v) for v in values))
        )


_NUMBERS = [(_lanes, _lanes), (_lanes, types.float64)]
_define(operator.add, _NUMBERS, _lanes, ir.IRBuilder.fadd)
_define(operator.sub, _NUMBERS, _lanes, ir.IRBuilder.fsub)
_define(operator.mul, _NUMBERS, _lanes, ir.IRBuilder.fmul)
_define(operator.truediv, _NUMBERS, _lanes, ir.IRBuilder.fdiv)
_define(operator.gt, _NUMBERS, _mask, lambda b, x, y: b.sext(b.fcmp_ordered(">", x, y), _BITS))
_define(operator.and_, [(_mask, _mask)], _mask, ir.IRBuilder.and_)
_define(operator.or_, [(_mask, _mask)], _mask, ir.IRBuilder.or_)
_define(operator.invert, [(_mask, None)], _mask, ir.IRBuilder.not_)


@intrinsic
def where(_: Any, mask: Mask, yes: Lanes, no: Lanes) -> Lanes:
    """As in NumPy. Either choice may be a lone double."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(
            _truth(builder, values[0]), *(_spread(builder, v) for v in values[1:])
        )

    return _lanes(mask, yes, no), emit


@intrinsic
def some(_: Any, mask: Mask) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned(
            "!=", builder.bitcast(_truth(builder, values[0]), bits), bits(0)
        )

    return types.boolean(mask), emit


@intrinsic
def load(_: Any, array: Any, start: Any) -> Lanes:
    """`array.flat[start : start + WIDTH]` of a contiguous array of doubles."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        first = builder.bitcast(builder.gep(data, [values[1]]), _DOUBLES.as_pointer())
        return builder.load(first, align=8)

    return _lanes(array, start), emit


@intrinsic
def lane(_: Any, lanes: Lanes, index: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(lanes, index), emit
