"""Parts: immutable bundles of arrays and numbers whose methods also run compiled.

A part is a named tuple with inheritance. Kernels are compiled for the exact classes of the
parts that they get, so a method call costs nothing and a method that returns a constant
removes the branches that test it. The same methods run as plain Python, which tests use.
"""

import inspect
import os
import sys
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform

from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, overload

Function = TypeVar("Function", bound=Callable[..., Any])

_INLINED = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
# Reference counting would triple the cost of a step, so distql's own code never allocates.
BUILT_IN_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_USER_OPTIONS = {"_nrt": True, "boundscheck": True}


def is_built_in(code: Callable[..., Any]) -> bool:
    return code.__module__.partition(".")[0] == "distql"


@cache
def source_of(module: str) -> str:
    """As it was when first asked for, which is at import: later edits are not what runs."""
    try:
        return Path(inspect.getfile(sys.modules[module])).read_text(encoding="latin-1")
    except (KeyError, OSError, TypeError):
        return os.urandom(16).hex()  # a notebook has no file to compare, so never match


def jitable(function: Function) -> Function:
    """Let compiled code call this function."""
    source_of(function.__module__)
    options = _INLINED | (BUILT_IN_OPTIONS if is_built_in(function) else _USER_OPTIONS)
    overload(function, jit_options=options, strict=False)(lambda *args, **kwargs: function)
    function.jitable = True  # type: ignore[attr-defined]
    return function


def _bind(method: Callable[..., Any]) -> None:
    """Let compiled code call this function as a method of the named tuple that has it."""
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


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, part: Any, name: str) -> Any:
        call = getattr(getattr(part.instance_class, name, None), "bound_call", None)
        return call and types.BoundFunction(call, part)


@dataclass_transform(frozen_default=True)
class _PartType(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
        plain = type(name, (), {k: v for k, v in body.items() if k != "__classcell__"})
        annotations = inspect.get_annotations(plain)
        own = [field for field, hint in annotations.items() if "ClassVar" not in str(hint)]
        parent: Any = bases[0] if bases else None
        fields = [*dict.fromkeys([*getattr(parent, "_fields", ()), *own])]
        defaults = getattr(parent, "_field_defaults", {}) | {
            field: body.pop(field) for field in own if field in body
        }
        # Numba drops the receiver of a method call if it is an empty tuple.
        fields = [field for field in fields if field != "filler"] or ["filler"]
        trailing = [defaults.get(field) for field in fields if field in {*defaults, "filler"}]
        if any(field in defaults for field in fields[: len(fields) - len(trailing)]):
            raise TypeError(f"{name}: fields with defaults must come last")
        layout = namedtuple(name, fields, defaults=trailing)  # type: ignore[misc]
        for key, value in body.items():
            if inspect.isfunction(value) and not key.startswith("__"):
                _bind(value)
        return super().__new__(mcs, name, (layout, *bases), body | {"__slots__": ()})


class Part(metaclass=_PartType):
    """Base of everything that plugs into a kernel. Annotated names are its fields."""

    #: Array fields that change as the part runs. Checkpoints save them.
    carried: ClassVar[tuple[str, ...]] = ()
    #: Those of them that hold table rows, or -1. Rows are local, so they are saved as keys.
    carried_rows: ClassVar[tuple[str, ...]] = ()

    if TYPE_CHECKING:
        _fields: ClassVar[tuple[str, ...]]
        _field_defaults: ClassVar[dict[str, Any]]

        def _replace(self, **changes: Any) -> Self: ...


def walk(part: Part, path: str = "") -> Iterator[tuple[str, Part]]:
    """This part and every part inside it, each with its dotted path."""
    yield path, part
    for name in part._fields:
        if isinstance(inner := getattr(part, name), Part):
            yield from walk(inner, f"{path}{name}.")
