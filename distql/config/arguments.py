"""Checking `kwargs` and `options` against the code that takes them."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from distql.errors import ConfigError, suggestion

_TRUTH_WORDS = {"yes", "no", "on", "off", "true", "false", "y", "n"}


def check_names(given: Iterable[str], known: Collection[str], key: str) -> None:
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f"; it takes {', '.join(known) or 'none'}"
            raise ConfigError(f"{key}.{name}", f"unknown argument{hint}")


def check_signature(function: Callable[..., Any], kwargs: Collection[str], key: str) -> None:
    """Refuse unknown names, and missing ones."""
    parameters = inspect.signature(function).parameters
    if not _takes_any(parameters):
        check_names(kwargs, parameters, key)
    for name, parameter in parameters.items():
        is_single = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_single and parameter.default is parameter.empty and name not in kwargs:
            raise ConfigError(f"{key}.{name}", "is required")


def _takes_any(parameters: Mapping[str, inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())


def check_arguments(creator: Callable[..., Any], kwargs: dict[str, Any], key: str) -> None:
    """Refuse unknown names, and text where a truth value or a number is meant."""
    parameters = inspect.signature(creator).parameters
    if not _takes_any(parameters):
        check_names(kwargs, parameters, key)
    for name, value in kwargs.items():
        default = parameters[name].default if name in parameters else None
        is_text = name in parameters and parameters[name].annotation in (str, "str")
        if not isinstance(value, str) or isinstance(default, str) or is_text:
            continue
        if isinstance(default, bool) or value.lower() in _TRUTH_WORDS:
            raise ConfigError(f"{key}.{name}", f"expected true or false, got the text {value!r}")
        if isinstance(default, int | float) or re.fullmatch(r"-?\d+,\d+", value):
            raise ConfigError(f"{key}.{name}", f"expected a number, got the text {value!r}")
