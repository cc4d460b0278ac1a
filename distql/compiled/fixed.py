"""Sizes that are compiled in as constants, so that loops over them unroll."""

from typing import Any

from numba import types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.tupleobj import namedtuple_getattr
from numba.extending import NativeValue, infer_getattr, models, register_model, typeof_impl, unbox


class Fixed(int):
    """As a part's field, reads as an ordinary integer. Each value gets its own machine code."""


class _FixedType(types.Dummy):
    """Numba's literals would not do: it forgets their value when it passes them to a function."""

    def __init__(self, value: int) -> None:
        self.value = value
        super().__init__(f"Fixed({value})")


register_model(_FixedType)(models.OpaqueModel)
typeof_impl.register(Fixed)(lambda value, _: _FixedType(int(value)))
unbox(_FixedType)(lambda _type, _value, c: NativeValue(c.context.get_dummy_value()))


def _fixed_value(part: Any, name: str) -> int | None:
    field = part.types[part.fields.index(name)] if name in part.fields else None
    return field.value if isinstance(field, _FixedType) else None


@infer_getattr
class _FixedFields(AttributeTemplate):
    key = types.NamedTuple

    def generic_resolve(self, part: Any, name: str) -> Any:
        return None if _fixed_value(part, name) is None else types.int64


@lower_getattr_generic(types.NamedTuple)
def _read_field(context: Any, builder: Any, part: Any, value: Any, name: str) -> Any:
    constant = _fixed_value(part, name)
    if constant is None:
        return namedtuple_getattr(context, builder, part, value, name)
    return context.get_constant(types.int64, constant)
