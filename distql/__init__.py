"""Tabular reinforcement learning, from a laptop to a Ray cluster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from distql.api import load as load
    from distql.api import resume as resume
    from distql.api import train as train
    from distql.errors import DistqlError as DistqlError
    from distql.run import Run as Run

_HOMES = {
    "DistqlError": "distql.errors",
    "Run": "distql.run",
    "load": "distql.api",
    "resume": "distql.api",
    "train": "distql.api",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    """Importing late keeps `distql --help` quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'distql' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
