"""A kernel's way in: from Python's tuples to parts, tailored to their sizes if it pays.

LLVM cannot know that two arrays are apart, so it would read every number from memory again after
any write. A tailored kernel works on private copies of the small ones, which fit in registers,
and writes them back when it ends. It also knows small sizes as constants, so their loops unroll.
"""

from collections.abc import Hashable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from distql.compiled.part_types import PartType, on_stack
from distql.compiled.parts import Part

#: A larger size stays a variable, so that it gets no machine code of its own.
_LARGEST_CONSTANT = 8


class _Array(NamedTuple):
    dtype: np.dtype
    is_plain: bool  # contiguous and writable
    shape: tuple[int, ...]  # -1 where it varies
    copy: int | None  # the number of its private copy, which other fields may share


def describe(value: Any) -> Hashable:
    """All that decides the machine code for this value, found faster than by `numba.typeof`."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.flags.carray, (-1,) * value.ndim, None
    kind: Any = type(value)
    return (kind, *map(describe, value)) if isinstance(value, tuple) else kind


def tailor(args: tuple[Any, ...], parts: list[Part]) -> tuple[Hashable, ...]:
    """As `describe` for each argument, with sizes and copies. `parts` are all those inside them."""
    wanted = (getattr(part, name) for part in parts for name in part.in_registers)
    small = {id(a): None for a in wanted if max(a.shape) <= _LARGEST_CONSTANT and a.flags.carray}
    copies = {identity: number for number, identity in enumerate(small)}

    def tailored(value: Any, has_fixed_size: bool) -> Hashable:
        if isinstance(value, Part):
            return type(value), *map(tailored, value, _fixed_fields(type(value)))
        if id(value) in copies:
            return value.dtype, True, value.shape, copies[id(value)]
        if not has_fixed_size:
            return describe(value)
        if isinstance(value, np.ndarray):
            shape = -1, *(n if n <= _LARGEST_CONSTANT else -1 for n in value.shape[1:])
            return value.dtype, value.flags.carray, shape, None
        return value if value <= _LARGEST_CONSTANT else int

    return tuple(tailored(arg, False) for arg in args)


@cache
def _fixed_fields(cls: type[Part]) -> list[bool]:
    return [name in cls.fixed_sizes for name in cls._fields]


def as_tuples(kind: types.Type) -> types.Type:
    """The type under which a value comes in from Python."""
    if isinstance(kind, PartType):
        return types.Tuple(list(map(as_tuples, kind.fields.values())))
    return kind


class _Entry:
    """Emits the code around one call."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder
        self._copies: dict[int, tuple[Any, Any]] = {}  # the original, and the private one

    def take_in(self, kind: types.Type, value: Any, description: Any) -> Any:
        context, builder = self._context, self._builder
        if isinstance(kind, PartType):
            given = cgutils.unpack_tuple(builder, value, len(kind.fields))
            fields = list(map(self.take_in, kind.fields.values(), given, description[1:]))
            return on_stack(context, builder, kind, fields)
        if isinstance(kind, types.Array):
            return self._array(kind, value, _Array(*description))
        return context.get_constant(kind, description) if isinstance(description, int) else value

    def write_back(self) -> None:
        for original, private in self._copies.values():
            self._move(private, original, private.allocated_type)

    def _array(self, kind: types.Array, value: Any, known: _Array) -> Any:
        context, builder = self._context, self._builder
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)  # Python holds it, so no one need count references
        for axis, size in enumerate(known.shape):
            if size >= 0:
                constant = context.get_constant(types.intp, size)
                array.shape = builder.insert_value(array.shape, constant, axis)
        if known.copy is not None:
            if known.copy not in self._copies:
                space = ir.ArrayType(array.data.type.pointee, int(np.prod(known.shape)))
                private = cgutils.alloca_once(builder, space)
                private.align = 8
                self._move(array.data, private, space)
                self._copies[known.copy] = array.data, private
            array.data = builder.bitcast(self._copies[known.copy][1], array.data.type)
        return array._getvalue()

    def _move(self, source: Any, target: Any, space: ir.Type) -> None:
        size = self._context.get_constant(types.intp, self._context.get_abi_sizeof(space))
        cgutils.raw_memcpy(self._builder, target, source, size, 1)


def caller(inlined: Any, kinds: tuple[types.Type, ...], descriptions: tuple[Any, ...]) -> Any:
    """Compiled code that calls the dispatcher `inlined`, given all the arguments in one tuple."""

    @intrinsic
    def call(_typing: Any, arguments: Any) -> Any:
        inlined.compile(kinds)
        compiled = inlined.overloads[kinds]

        def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            entry = _Entry(context, builder)
            given = cgutils.unpack_tuple(builder, args[0], len(kinds))
            taken = list(map(entry.take_in, kinds, given, descriptions))
            context.add_linking_libs([compiled.library])
            status, result = context.call_internal_no_propagate(
                builder, compiled.fndesc, compiled.signature, taken
            )
            entry.write_back()
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
            return result

        return compiled.signature.return_type(arguments), emit

    return call
