"""Asking for memory early. In a large table, nearly every row that is used misses the cache."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

#: How many items of a loop it takes for memory to arrive.
LOOKAHEAD = 12
_CACHE_LINE, _MOST_BYTES = 64, 512


def prefetch(array: np.ndarray, index: int) -> None:
    """Start to load `array[index]` of a contiguous array. Any index is safe."""


type_callable(prefetch)(lambda _context: lambda array, index: types.none)


@lower_builtin(prefetch, types.Array, types.Integer)
def _emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index_kind = signature.args
    array = context.make_array(kind)(context, builder, args[0])
    index = context.cast(builder, args[1], index_kind, types.intp)
    size = context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))
    for length in cgutils.unpack_tuple(builder, array.shape)[1:]:
        size = builder.mul(size, length)
    start = cgutils.pointer_add(builder, array.data, builder.mul(index, size), cgutils.voidptr_t)
    flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, into every cache, as data
    form = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in flags)])
    function = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
    most = size.type(_MOST_BYTES)
    size = builder.select(builder.icmp_signed("<", size, most), size, most)
    with cgutils.for_range_slice(builder, size.type(0), size, size.type(_CACHE_LINE)) as (at, _):
        builder.call(function, [builder.gep(start, [at]), *flags])
    builder.call(function, [builder.gep(start, [builder.sub(size, size.type(1))]), *flags])
    return context.get_dummy_value()
