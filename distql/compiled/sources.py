"""The source text that compiled code draws on."""

import inspect
import os
import sys
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType

from numba.core.dispatcher import Dispatcher


@cache
def source_of(module: str) -> str:
    """As it was when first asked for, which is at import: later edits are not what runs."""
    try:
        return Path(inspect.getfile(sys.modules[module])).read_text(encoding="latin-1")
    except (KeyError, OSError, TypeError):
        return os.urandom(16).hex()  # a notebook has no file to compare, so never match


def _is_compiled(value: object) -> bool:
    is_marked = isinstance(value, type | FunctionType) and hasattr(value, "jitable")
    return is_marked or isinstance(value, Dispatcher)


def _compiled_imports(module: str) -> set[str]:
    """The modules whose compiled code this one imports."""
    values = list(vars(sys.modules[module]).values())
    imported = {value.__module__ for value in values if _is_compiled(value)}
    imported |= {
        value.__name__
        for value in values
        if isinstance(value, ModuleType) and any(map(_is_compiled, list(vars(value).values())))
    }
    return imported & sys.modules.keys()


#: A user's script may import more as it goes on.
_own_imports = cache(_compiled_imports)


def sources_behind(roots: set[str]) -> list[str]:
    """The text of these modules, and of those whose compiled code they import."""
    found: set[str] = set()
    while waiting := roots - found:
        found |= waiting
        imports = (
            (_own_imports if n.startswith("distql.") else _compiled_imports)(n) for n in waiting
        )
        roots = set().union(*imports)
    return list(map(source_of, sorted(found)))
