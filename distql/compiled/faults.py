"""Numba's report on code that it cannot compile, as one line."""

import re
import sys
from pathlib import Path

from distql.compiled.parts import Part

#: Numba has two ways to name a place.
_PLACE = re.compile(r'(?:File "|\. Raised from )([^"\n]+?)(?:", line | \()(\d+)')


def users_fault(classes: list[type[Part]], error: Exception) -> str:
    """Numba reports every call that led to a fault. The deepest cause and place are enough."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    files = {Path(getattr(sys.modules[cls.__module__], "__file__", "")).name for cls in classes}
    place = next((found for found in _PLACE.finditer(text) if Path(found[1]).name in files), None)
    before = text[: place.start()] if place else text
    cause = re.split(r"Failed in nopython mode pipeline.*\n", before)[-1].split("There are")[0]
    where = f"{Path(place[1]).name}:{place[2]}" if place else classes[0].__name__
    return f"{where}: Numba cannot compile this: {' '.join(cause.split())[:300]}"
