"""The module constants that users' compiled code reads.

Numba bakes their values into the machine code. They may come from other modules or from data
files, so no digest of source text would notice when they change.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from distql.compiled.inlining import is_built_in
from distql.errors import UsageError

_as_compiled: dict[tuple[Callable[..., Any], str], str] = {}


def constants_behind(classes: Iterable[type]) -> list[tuple[str, str]]:
    """The name and a digest of each, over these classes' methods and all that they call."""
    methods = (value for cls in classes for value in vars(cls).values())
    functions = [method for method in methods if hasattr(method, "bound_call")]
    found = []
    for function in functions:
        for name, value in _values_read(function):
            if (called := _users_function(value)) and called not in functions:
                functions.append(called)
            elif digest := _digest(value):
                if _as_compiled.setdefault((function, name), digest) != digest:
                    problem = f"`{name}` has changed since {function.__qualname__} was compiled"
                    raise UsageError(f"{problem}; make it a field, or start Python again")
                found.append((name, digest))
    return found


def _users_function(value: Any) -> Any:
    is_compiled = hasattr(value, "py_func") or hasattr(value, "jitable")
    function = getattr(value, "py_func", value)
    is_wanted = is_compiled and isinstance(function, FunctionType) and not is_built_in(function)
    return function if is_wanted else None


def _values_read(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """Perhaps some more: any name in the code is tried in its module, and in those it names."""
    names = list(dict.fromkeys(_names_in(function.__code__)))
    yield from inspect.getclosurevars(function).nonlocals.items()
    scopes, seen = [("", function.__globals__)], set()
    for prefix, scope in scopes:
        for name in filter(scope.__contains__, names):
            if not isinstance(value := scope[name], ModuleType):
                yield prefix + name, value
            elif value not in seen:
                seen.add(value)
                scopes.append((f"{prefix}{name}.", vars(value)))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _digest(value: Any) -> str:
    """Empty for anything that is not data."""
    if isinstance(value, np.ndarray | np.generic):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, tuple):
        return f"({','.join(map(_digest, value))})"
    return repr(value) if isinstance(value, int | float | complex | str | bytes | None) else ""
