"""Tabular reinforcement learning, from a laptop to a Ray cluster."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "api": ["train", "resume", "load"],
    "run": ["Run"],
    "study.loaded": ["Study"],
    "envs.games.playing": ["parallel_env"],
    "errors": ["DistqlError"],
    "datasets": ["collect", "export"],
    "report.gallery": ["figures"],
    "report.diagnosis": ["findings"],
    "report.page": ["write_report"],
    # For writing parts of your own.
    "compiled": ["jitable"],
    "envs.tasks.dynamics": ["Dynamics"],
    "encoders.own": ["OwnEncoder"],
    "learning.rules.base": ["Rule", "Step", "TeamShape"],
    "learning.planes": ["Plane", "Merge", "Q", "VISITS"],
    "learning.exploration.base": ["Exploration", "ILLEGAL"],
    "learning.schedules": ["Schedule", "ANY_ACTION"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Importing late keeps `distql --help` quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'distql' has no attribute {name!r}")
    return getattr(import_module(f"distql.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
