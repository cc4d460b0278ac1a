"""What building rules and exploration policies share: users' own classes, and mixed teams."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from distql import references
from distql.arrays import Bools
from distql.errors import ConfigError, suggestion

#: Each further kind in one team lengthens the compilation.
MOST_KINDS = 8


def groups_of(kinds: Sequence[Any]) -> list[tuple[int, Bools]]:
    """For each distinct kind, the first agent that has it, and whether each agent does."""
    firsts = np.array([kinds.index(kind) for kind in kinds])
    groups = [(first, firsts == first) for first in dict.fromkeys(firsts.tolist())]
    if len(groups) > MOST_KINDS:
        raise ConfigError("learner.agents", f"a team can mix at most {MOST_KINDS} kinds of learner")
    return groups


def users_class(reference: Any, base: type, method: str, key: str) -> Any:
    kind = references.load(reference, key)
    name = references.name_of(reference).rpartition(":")[2]
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise ConfigError(key, f"{name} must be a subclass of distql.{base.__name__}")
    if getattr(kind, method) is getattr(base, method):
        raise ConfigError(key, f"{name} needs a method `{method}`")
    return kind


def users_part(kind: Any, options: Mapping[str, Any], key: str, *context: Any) -> Any:
    """The options are the class's fields, or go to its `create` after the context."""
    make, given = (kind.create, context) if context and hasattr(kind, "create") else (kind, ())
    signature = inspect.signature(make)
    try:
        signature.bind(*given, **options)
    except TypeError as error:
        unknown = [name for name in options if name not in signature.parameters]
        if unknown:
            hint = suggestion(unknown[0], signature.parameters)
            raise ConfigError(
                f"{key}.{unknown[0]}", f"{kind.__name__} has no such option{hint}"
            ) from None
        raise ConfigError(key, f"{kind.__name__} is {error}") from None
    if make is kind:
        return kind(**{name: _field(value, f"{key}.{name}") for name, value in options.items()})
    try:
        return make(*given, **options)
    except Exception as error:
        trace = references.user_traceback(error)
        raise ConfigError(key, f"{kind.__name__}.create raised\n{trace}") from None


def _field(value: Any, key: str) -> Any:
    """As compiled code can hold it."""
    if isinstance(value, int | float | tuple):
        return value
    try:
        if isinstance(value, list) and (array := np.array(value)).dtype.kind in "bif":
            return array
    except ValueError:  # ragged
        pass
    raise ConfigError(key, "expected a number, true, false or a list of numbers")
