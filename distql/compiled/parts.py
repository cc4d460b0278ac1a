"""Parts: immutable bundles of arrays and numbers whose methods also run compiled.

A part is a named tuple with inheritance. Kernels are compiled for the exact classes of the
parts that they get, so a method call costs nothing and a method that returns a constant
removes the branches that test it. The same methods run as plain Python, which tests use.
"""

import inspect
from collections import namedtuple
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

from numba.extending import typeof_impl

from distql.compiled.part_types import PartType, bind


@dataclass_transform(frozen_default=True)
class _PartClass(type):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
        plain = type(name, (), {k: v for k, v in body.items() if k != "__classcell__"})
        annotations = inspect.get_annotations(plain)
        own = [field for field, hint in annotations.items() if "ClassVar" not in str(hint)]
        parent: Any = bases[0] if bases else None
        fields = [*dict.fromkeys([*getattr(parent, "_fields", ()), *own])]
        defaults = getattr(parent, "_field_defaults", {}) | {
            field: body.pop(field) for field in own if field in body
        }
        trailing = [defaults[field] for field in fields if field in defaults]
        if any(field in defaults for field in fields[: len(fields) - len(trailing)]):
            raise TypeError(f"{name}: fields with defaults must come last")
        layout = namedtuple(name, fields, defaults=trailing)  # type: ignore[misc]
        for key, value in body.items():
            if inspect.isfunction(value) and not key.startswith("__"):
                bind(value)
        return super().__new__(mcs, name, (layout, *bases), body | {"__slots__": ()})


class Part(metaclass=_PartClass):
    """Base of everything that plugs into a kernel. Annotated names are its fields."""

    jitable: ClassVar[bool] = True
    #: Array fields that change as the part runs. Checkpoints save them.
    carried: ClassVar[tuple[str, ...]] = ()
    #: Those of them that hold table rows, or -1. Rows are local, so they are saved as keys.
    carried_rows: ClassVar[tuple[str, ...]] = ()

    # These three guide a tailored kernel: see `tailoring.py`.
    #: Counts, and arrays whose shape after the first axis never changes.
    fixed_sizes: ClassVar[tuple[str, ...]] = ()
    #: Small arrays that every step uses. None may be a view of another field's memory.
    in_registers: ClassVar[tuple[str, ...]] = ()
    #: Whether Python reads or writes any part's arrays while the kernel runs.
    shares_with_python: ClassVar[bool] = False

    if TYPE_CHECKING:
        _fields: ClassVar[tuple[str, ...]]
        _field_defaults: ClassVar[dict[str, Any]]

        def _replace(self, **changes: Any) -> Self: ...
        def __iter__(self) -> Iterator[Any]: ...

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"`{name}` cannot be assigned; keep what changes in an array")

    def __bool__(self) -> bool:
        return True  # even with no fields


typeof_impl.register(Part)(PartType.of)


def walk(part: Part, path: str = "") -> Iterator[tuple[str, Part]]:
    """This part and every part inside it, each with its dotted path."""
    yield path, part
    for name, inner in zip(part._fields, part, strict=True):
        if isinstance(inner, Part):
            yield from walk(inner, f"{path}{name}.")
