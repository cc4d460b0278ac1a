"""From the `env` section to a task."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from distql.config.env import EnvSettings
from distql.envs import games, tasks
from distql.envs.games import foreign, lbforaging, zoo
from distql.envs.inspection import gymnasium_interface
from distql.envs.making import Maker, layers, reporting_failures, time_limit_of
from distql.envs.task import BuiltIn, Task
from distql.envs.toy_text import with_map_drawn
from distql.errors import ConfigError


def built_in() -> dict[str, BuiltIn]:
    return tasks.BUILT_IN | games.BUILT_IN


def open_task(settings: EnvSettings, seed: int) -> Task:
    name = settings.id if isinstance(settings.id, str) else ""
    if name in tasks.BUILT_IN:
        task = tasks.BUILT_IN[name].open(settings, seed)
    elif (open_game := games.opener(name)) is None:
        task = _open_foreign(settings, seed)
    elif settings.wrappers:
        task = _open_wrapped(open_game, settings, seed)
    else:
        task = open_game(settings, seed)
    if settings.compiled is False:
        task = replace(task, compiled=None, is_own_step=False, why_python="`env.compiled` is false")
    elif settings.compiled is True and task.compiled is None:
        raise ConfigError("env.compiled", f"cannot be true, because {task.why_python}")
    limit = {"max_episode_steps": task.time_limit or -1}
    return replace(task, settings=task.settings.model_copy(update=limit))


def _open_foreign(settings: EnvSettings, seed: int) -> Task:
    make = zoo.find_maker(settings, list(built_in()))
    if tasks.is_dynamics(make):
        return tasks.open_dynamics(settings, seed)
    with _sample(make) as env:
        *_, bare = layers(env)
        if (fixed := with_map_drawn(settings, bare, seed)) is not settings:
            return replace(_open_foreign(fixed, seed), drawn_from_seed=True)
        return _inspect(env, make.settings, make)


def _open_wrapped(open_game: games.Opener, settings: EnvSettings, seed: int) -> Task:
    """Wrappers may change anything, so the result is inspected like any Python environment."""
    own = open_game(settings.model_copy(update={"wrappers": [], "shared_reward": None}), seed)
    outer = {"wrappers": settings.wrappers, "shared_reward": settings.shared_reward}
    settings = own.settings.model_copy(update=outer | {"max_episode_steps": own.time_limit or -1})
    make = Maker(settings.model_copy(update={"kwargs": {}}), own.make)
    with _sample(make) as env:
        task = _inspect(env, settings, make)
    defaults = {"learner": own.defaults.get("learner", {})}
    return replace(task, why_python="it has `env.wrappers`", defaults=defaults)


@contextmanager
def _sample(make: Maker) -> Iterator[Any]:
    env = make()
    with reporting_failures("the environment failed"):
        try:
            yield env
        finally:
            getattr(env, "close", lambda: None)()


def _inspect(env: Any, settings: EnvSettings, make: Maker) -> Task:
    if foreign.is_game(env):
        as_task = lbforaging.foraging_task if lbforaging.is_foraging(env) else foreign.game_task
        return as_task(env, settings, make)
    task = Task(
        settings,
        gymnasium_interface(env, settings),
        make,
        time_limit_of(env, settings),
        threshold=getattr(getattr(env, "spec", None), "reward_threshold", None),
    )
    return tasks.recognise(task, env)
