"""Users' own parts: finding the class that a config names, and making one from its options."""

import inspect
from collections import ChainMap
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from distql import references
from distql.config.arguments import check_arguments, check_signature
from distql.errors import ConfigError


def users_class(reference: Any, base: type, methods: Sequence[str], key: str) -> Any:
    """It must override these methods."""
    kind = references.load(reference, key)
    name = references.name_of(reference).rpartition(":")[2]
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise ConfigError(key, f"{name} must be a subclass of distql.{base.__name__}")
    for method in methods:
        if getattr(kind, method) is getattr(base, method):
            raise ConfigError(key, f"{name} needs a method `{method}`")
    return kind


def with_fields(kind: Any, options: dict[str, Any], key: str, *first: Any) -> Any:
    """An instance whose fields after `first` are the options."""
    make = partial(kind, *first)
    check_signature(make, options, key)
    check_arguments(make, options, key)
    hints = ChainMap(*map(inspect.get_annotations, kind.__mro__))
    for name, value in options.items():
        if isinstance(value, str) and hints[name] in (int, float):
            raise ConfigError(f"{key}.{name}", f"expected a number, got the text {value!r}")
    return make(**{name: _field(value, f"{key}.{name}") for name, value in options.items()})


def created(kind: Any, options: dict[str, Any], key: str, *context: Any) -> Any:
    """By the class's own `create`, which gets the context and the options, if it has one."""
    if not hasattr(kind, "create"):
        return with_fields(kind, options, key)
    create = partial(kind.create, *context)
    check_signature(create, options, key)
    try:
        return create(**options)
    except Exception as error:
        trace = references.user_traceback(error)
        raise ConfigError(key, f"{kind.__name__}.create raised\n{trace}") from None


def _field(value: Any, key: str) -> Any:
    """As compiled code can hold it."""
    if not isinstance(value, list | dict):
        return value
    try:
        if (array := np.array(value)).dtype.kind != "O":
            return array
    except ValueError:  # ragged
        pass
    raise ConfigError(key, "expected a number, true, false or a list of numbers")
