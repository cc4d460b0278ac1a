"""Single-agent tasks that distql ships or has compiled forms of."""

from typing import Any

from distql.envs import toy_text
from distql.envs.substitution import substitute
from distql.envs.task import BuiltIn, Task

BUILT_IN: dict[str, BuiltIn] = {}


def recognise(task: Task, env: Any) -> Task:
    """Add what distql knows of this Gymnasium environment: a compiled form, better defaults."""
    return substitute(task, env, toy_text.SUBSTITUTES)
