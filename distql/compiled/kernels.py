"""Kernels: the functions through which Python enters compiled code.

Numba's own cache notices edits to one file only, and lets two signatures share an entry. Here
each signature gets its own entry, named by a digest of every source file that it draws on.
"""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Generic, ParamSpec, TypeVar

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from distql.compiled.fixed import Fixed
from distql.compiled.parts import BUILT_IN_OPTIONS, Part, is_built_in, source_of, walk
from distql.errors import UsageError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_listener: ContextVar[Callable[[], None]] = ContextVar("listener", default=lambda: None)


@contextmanager
def on_compile(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` whenever a kernel is missing from the cache."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class _Locator(caching._CacheLocator):
    """Puts entries in the user's cache folder. Their names already tell versions apart."""

    def __init__(self, py_file: str) -> None:
        self._py_file = py_file

    @classmethod
    def from_function(cls, py_func: FunctionType, py_file: str) -> "_Locator":
        return cls(py_file)

    def get_cache_path(self) -> str:
        return os.environ.get("DISTQL_CACHE_DIR") or user_cache_dir("distql", appauthor=False)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return "0"


class _Cache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a damaged or unreadable entry is compiled again
            rtsys.initialize(context)
            # The public method first imports all of Numba's compiler, which a hit does not need.
            if found := self._load_overload(signature, context):
                return found
        _listener.get()()
        return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(Exception):  # an unwritable cache only costs time
            super().save_overload(signature, data)


def _is_compiled(value: object) -> bool:
    return (
        (isinstance(value, type) and issubclass(value, Part))
        or (isinstance(value, FunctionType) and hasattr(value, "jitable"))
        or isinstance(value, numba.core.dispatcher.Dispatcher)
    )


def _sources(roots: set[str]) -> list[str]:
    """The text of these modules, and of those whose compiled code they import."""
    found: dict[str, str] = {}
    while roots:
        module = sys.modules[name := roots.pop()]
        found[name] = source_of(name)
        values = list(vars(module).values())
        imported = {value.__module__ for value in values if _is_compiled(value)}
        imported |= {
            value.__name__
            for value in values
            if isinstance(value, ModuleType) and any(map(_is_compiled, list(vars(value).values())))
        }
        roots |= (imported & sys.modules.keys()) - found.keys()
    return [found[name] for name in sorted(found)]


def _kind(value: Any) -> Any:
    """What decides a value's compiled type, found much faster than `numba.typeof` finds it."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.carray
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return value if isinstance(value, Fixed) else type(value)


def _users_fault(classes: list[type[Part]], error: Exception) -> str:
    """Numba reports every call that led to a fault. The deepest cause and place are enough."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    files = {Path(inspect.getfile(sys.modules[cls.__module__])).name for cls in classes}
    places = re.finditer(r'File "([^"]+)", line (\d+)', text)
    place = next((found for found in places if Path(found[1]).name in files), None)
    before = text[: place.start()] if place else text
    cause = re.split(r"Failed in nopython mode pipeline.*\n", before)[-1].split("There are")[0]
    where = f"{Path(place[1]).name}:{place[2]}" if place else classes[0].__name__
    return f"{where}: Numba cannot compile this: {' '.join(cause.split())[:300]}"


class kernel(Generic[Arguments, Result]):
    """Decorates a function that is compiled for the parts that it is called with.

    It runs without the GIL and must not allocate.
    """

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.python = function
        source_of(function.__module__)
        self._compiled: dict[Hashable, Callable[Arguments, Result]] = {}

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self.compiled_for(*args)(*args, **kwargs)

    def compiled_for(self, *args: Any) -> Callable[Arguments, Result]:
        """The machine code for arguments like these. It does not check what it is given."""
        kind = _kind(args)
        if kind not in self._compiled:
            self._compiled[kind] = self._compile(args)
        return self._compiled[kind]

    def _compile(self, args: tuple[Any, ...]) -> Callable[Arguments, Result]:
        source: Any = self.python
        signature = tuple(map(numba.typeof, args))
        parts = [part for arg in args if isinstance(arg, Part) for _, part in walk(arg)]
        classes = [cls for part in parts for cls in type(part).__mro__ if issubclass(cls, Part)]
        modules = {
            __name__,
            Fixed.__module__,
            source.__module__,
            *(cls.__module__ for cls in classes),
        }
        identity = repr([numba.__version__, list(map(str, signature)), _sources(modules)])
        clone = FunctionType(source.__code__, source.__globals__, source.__name__)
        clone.__qualname__ += "_" + hashlib.sha256(identity.encode()).hexdigest()[:24]
        dispatcher = numba.njit(clone, nogil=True, no_cfunc_wrapper=True, **BUILT_IN_OPTIONS)
        dispatcher._cache = _Cache(clone)
        try:
            return dispatcher.compile(signature)
        except numba.core.errors.NumbaError as error:
            if own := [cls for cls in classes if not is_built_in(cls)]:
                raise UsageError(_users_fault(own, error)) from error
            raise
