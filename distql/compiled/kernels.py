"""Kernels: the functions through which Python enters compiled code."""

import hashlib
import sys
from collections.abc import Callable, Hashable
from functools import cache
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numba
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from distql.compiled import tailoring
from distql.compiled.cache import Cache
from distql.compiled.constants import constants_behind
from distql.compiled.faults import users_fault
from distql.compiled.inlining import BUILT_IN_OPTIONS, inlining_options, is_built_in
from distql.compiled.parts import Part
from distql.compiled.sources import source_of, sources_behind
from distql.errors import UsageError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class kernel(Generic[Arguments, Result]):
    """Decorates a function that is compiled for the parts that it is called with.

    It runs without the GIL and must not allocate.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.python = function
        source_of(function.__module__)
        self._inlined = numba.njit(function, **inlining_options(function))
        self._compiled: dict[Hashable, Callable[..., Result]] = {}
        self._dispatchers: list[Any] = []  # they own objects that the machine code points to

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.compiled_for(*args)(*args, **kwargs)

    def compiled_for(self, *args: Any) -> Callable[Arguments, Result]:
        """The machine code for arguments like these. It does not check what it is given."""
        descriptions = self._describe(args)
        if descriptions not in self._compiled:
            self._compiled[descriptions] = self._compile(args, descriptions)
        return self._compiled[descriptions]

    def _describe(self, args: tuple[Any, ...]) -> tuple[Hashable, ...]:
        return tuple(map(tailoring.describe, args))

    def _compile(self, args: tuple[Any, ...], descriptions: tuple[Hashable, ...]) -> Any:
        kinds = tuple(map(numba.typeof, args))
        given = tuple(map(type, _parts_in(args)))
        classes, own = _with_bases(given), _users_classes(given)
        modules = {name for name in sys.modules if name.startswith(__package__)}
        modules |= {code.__module__ for code in (self.python, *classes)}
        written = sources_behind(modules), constants_behind(own)
        identity = repr([numba.__version__, kinds, descriptions, written])
        call = tailoring.caller(self._inlined, kinds, descriptions)
        entry = FunctionType(_enter.__code__, {"__name__": __name__, "_call": call})
        digest = hashlib.sha256(identity.encode()).hexdigest()[:24]
        entry.__qualname__ = f"{self.python.__name__}_{digest}"
        dispatcher = numba.njit(entry, nogil=True, **BUILT_IN_OPTIONS)
        dispatcher._cache = Cache(entry)
        signature = (numba.types.Tuple(list(map(tailoring.as_tuples, kinds))),)
        try:
            enter = dispatcher.compile(signature)
        except (NumbaError, UnsupportedBytecodeError) as error:
            if own:
                raise UsageError(users_fault(own, error)) from error
            raise
        if dispatcher.stats.cache_misses:
            _give_environments(dispatcher.overloads[signature])
        self._dispatchers.append(dispatcher)
        return lambda *args: enter(args)


class tailored_kernel(kernel[Arguments, Result]):
    """For code that runs long enough to repay compiling it for each set of small sizes."""

    def _describe(self, args: tuple[Any, ...]) -> tuple[Hashable, ...]:
        parts = _parts_in(args)
        constants_behind(_users_classes(tuple(map(type, parts))))  # raises if one has changed
        if any(part.shares_with_python for part in parts):
            return super()._describe(args)
        return tailoring.tailor(args, parts)


def _enter(arguments: tuple[Any, ...]) -> Any:
    """Each kernel's entry is a copy of this, with a `_call` of its own."""
    return _call(arguments)  # type: ignore[name-defined]  # noqa: F821


def _parts_in(args: tuple[Any, ...]) -> list[Part]:
    parts = [arg for arg in args if isinstance(arg, Part)]
    for part in parts:
        parts += [field for field in part if isinstance(field, Part)]
    return parts


def _with_bases(classes: tuple[type, ...]) -> list[type[Part]]:
    return [base for cls in classes for base in cls.__mro__ if issubclass(base, Part)]


@cache
def _users_classes(classes: tuple[type, ...]) -> list[type[Part]]:
    return [cls for cls in _with_bases(classes) if not is_built_in(cls)]


def _give_environments(compiled: Any) -> None:
    """To the inlined functions, as loading from the cache does. `print` needs them."""
    for environment in compiled._find_referenced_environments():
        compiled.library.codegen.set_env(environment.env_name, environment)
