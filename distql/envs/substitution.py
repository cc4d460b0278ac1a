"""Putting a compiled form in place of a Python environment, only where they are the same."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from distql import references
from distql.envs.making import layers
from distql.envs.task import NotEquivalent, Substitute, Task

_HARMLESS_WRAPPERS = (TimeLimit, OrderEnforcing, PassiveEnvChecker)


def substitute(
    task: Task, env: Any, known: Mapping[str, Substitute], otherwise: Substitute | None = None
) -> Task:
    """The task with its compiled form, or with the reason why it has none."""
    *wrappers, bare = layers(env)
    try:
        for wrapper in wrappers:
            if type(wrapper) not in _HARMLESS_WRAPPERS:
                raise NotEquivalent(f"it is wrapped in {type(wrapper).__name__}")
        if vars(bare).keys() & {"step", "reset"}:
            raise NotEquivalent("its `step` or `reset` has been replaced")
        compile_it = known.get(references.name_of(type(bare)), otherwise)
        if compile_it is None:
            raise NotEquivalent(f"distql has no compiled form of {type(bare).__name__}")
        return compile_it(task, bare)
    except NotEquivalent as reason:
        return replace(task, why_python=str(reason))
