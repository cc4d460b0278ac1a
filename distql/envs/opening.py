"""From the `env` section to a task."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from distql.config.env import EnvSettings
from distql.envs import games, tasks
from distql.envs.games import written
from distql.envs.inspection import gymnasium_interface
from distql.envs.making import Maker, layers, reporting_failures, time_limit_of
from distql.envs.task import BuiltIn, Task
from distql.envs.toy_text import with_map_drawn
from distql.errors import ConfigError


def built_in() -> dict[str, BuiltIn]:
    return tasks.BUILT_IN | games.BUILT_IN


def open_task(settings: EnvSettings, seed: int) -> Task:
    open_own = _own_opener(settings.id)
    task = open_own(settings, seed) if open_own else _open_foreign(settings, seed)
    if settings.compiled is False:
        task = replace(task, compiled=None, is_own_step=False, why_python="`env.compiled` is false")
    elif settings.compiled is True and task.compiled is None:
        raise ConfigError("env.compiled", f"cannot be true, because {task.why_python}")
    limit = {"max_episode_steps": task.time_limit or -1}
    return replace(task, settings=task.settings.model_copy(update=limit))


def _own_opener(name: Any) -> Callable[[EnvSettings, int], Task] | None:
    if not isinstance(name, str):
        return None
    if name.endswith((".yaml", ".yml")):
        return written.open_file
    own = built_in().get(name)
    return own.open if own else None


def _open_foreign(settings: EnvSettings, seed: int) -> Task:
    make = Maker.find(settings, list(built_in()))
    env = make()
    with reporting_failures("the environment failed"):
        try:
            *_, bare = layers(env)
            if (fixed := with_map_drawn(settings, bare, seed)) is not settings:
                return replace(_open_foreign(fixed, seed), drawn_from_seed=True)
            task = Task(
                settings,
                gymnasium_interface(env, settings),
                make,
                time_limit_of(env, settings),
                threshold=getattr(getattr(env, "spec", None), "reward_threshold", None),
            )
            return tasks.recognise(task, env)
        finally:
            getattr(env, "close", lambda: None)()
