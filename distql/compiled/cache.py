"""Machine code on disk.

Numba's own cache notices edits to one file only, and lets two signatures share an entry. So
kernels put a digest of all that they depend on in their names, and each name has its own entry.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import FunctionType
from typing import Any

from numba.core import caching
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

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


class Cache(caching.FunctionCache):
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
