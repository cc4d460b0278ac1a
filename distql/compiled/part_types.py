"""A part as Numba sees it: a pointer to its fields, so that passing one on is cheap to compile."""

import hashlib
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)

from distql.compiled.inlining import jitable


class PartType(types.Type):
    def __init__(self, cls: type, fields: dict[str, types.Type]) -> None:
        self.cls, self.fields = cls, fields
        spelt = repr([cls.__module__, cls.__qualname__, fields])
        super().__init__(f"{cls.__name__}_{hashlib.sha256(spelt.encode()).hexdigest()[:12]}")

    @classmethod
    def of(cls, part: Any, _context: Any = None) -> "PartType":
        return cls(type(part), dict(zip(part._fields, map(numba.typeof, part), strict=True)))

    @property
    def key(self) -> tuple:
        return self.cls, *self.fields.values()


@register_model(PartType)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, part: PartType) -> None:
        fields = [manager.lookup(field).get_value_type() for field in part.fields.values()]
        super().__init__(manager, part, ir.LiteralStructType(fields).as_pointer())


def on_stack(context: Any, builder: Any, part: PartType, values: list[Any]) -> Any:
    """Emits a part with these fields, which lasts until the present function returns."""
    pointer = cgutils.alloca_once(builder, context.get_value_type(part).pointee)
    for place, value in enumerate(values):
        builder.store(value, cgutils.gep_inbounds(builder, pointer, 0, place))
    return pointer


@infer_getattr
class _Attributes(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        call = getattr(getattr(part.cls, name, None), "bound_call", None)
        return types.BoundFunction(call, part) if call else part.fields.get(name)


@lower_getattr_generic(PartType)
def _read_field(context: Any, builder: Any, part: PartType, pointer: Any, name: str) -> Any:
    field = builder.load(cgutils.gep_inbounds(builder, pointer, 0, list(part.fields).index(name)))
    return impl_ret_borrowed(context, builder, part.fields[name], field)


def bind(method: Callable[..., Any]) -> None:
    """Let compiled code call this function as a method of the part that has it."""
    jitable(method)

    def unbound(context: Any, args: tuple[Any, ...]) -> tuple[Any, Any]:
        function = context.resolve_value_type(method)
        return function, function.get_call_type(context, args, {})

    class Call(AbstractTemplate):
        key = (method, "bound")

        def generic(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            return None if kwargs else unbound(self.context, (self.this, *args))[1].as_method()

    @lower_builtin(Call.key, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        call = context.get_function(*unbound(context.typing_context, signature.args))
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, args)

    method.bound_call = Call  # type: ignore[attr-defined]
