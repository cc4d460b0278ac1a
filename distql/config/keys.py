"""Settings by dotted key, such as `learner.alpha`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distql.formatting import without_credentials


def is_under(key: str, section: str) -> bool:
    """Whether the key is that section, or lies inside it."""
    return f"{key}.".startswith(f"{section}.")


def flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def differences(old: Any, new: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{prefix}{key}.")
    elif _wherever(old) != _wherever(new):
        yield prefix.removesuffix(".")


def _wherever(value: Any) -> Any:
    """The user's code may move between a stop and a resume, and their credentials change."""
    if isinstance(value, list):
        return list(map(_wherever, value))
    if isinstance(value, str):
        return Path(value).name if ".py:" in value else without_credentials(value)
    return value
