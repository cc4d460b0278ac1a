"""Tasks whose own `step` is compiled: the built-in ones, and users' subclasses of `Dynamics`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from gymnasium.wrappers import TimeLimit

from distql import references
from distql.config.env import EnvSettings
from distql.envs import toy_text
from distql.envs.frame import Environment, Frame
from distql.envs.inspection import gymnasium_interface
from distql.envs.interface import Interface
from distql.envs.making import Maker, layers, reporting_failures, time_limit_of
from distql.envs.substitution import substitute
from distql.envs.task import Substitute, Task
from distql.envs.tasks import known
from distql.envs.tasks.adapter import CompiledEnv, DynamicsEnv
from distql.envs.tasks.dynamics import Dynamics, Simulation, try_out, users_dynamics
from distql.envs.tasks.own_table import from_own_table


def recognise(task: Task, env: Any) -> Task:
    """Add what distql knows of this Gymnasium environment: a compiled form, better defaults."""
    *_, bare = layers(env)
    name = references.name_of(type(bare))
    substitutes: dict[str, Substitute] = toy_text.SUBSTITUTES | known.SUBSTITUTES
    defaults = known.DEFAULTS.get(name, {})
    if isinstance(bare, CompiledEnv):
        defaults = bare.defaults()
        if name.startswith("distql."):  # a subclass may have a `step` of its own
            substitutes[name] = lambda task, bare: bare.compiled_task(task)
    if env.observation_space == getattr(bare, "observation_space", None):
        task = replace(task, defaults=defaults)
    return substitute(task, env, substitutes, otherwise=from_own_table)


def open_compiled(creator: Callable[..., CompiledEnv], settings: EnvSettings, seed: int) -> Task:
    make = Maker(settings, partial(_time_limited, creator, settings.max_episode_steps))
    with make() as env, reporting_failures("the environment failed"):
        task = Task(
            settings, gymnasium_interface(env, settings), make, time_limit_of(env, settings)
        )
        return recognise(task, env)


def _time_limited(
    creator: Callable[..., CompiledEnv], limit: int | None, /, **kwargs: Any
) -> TimeLimit | CompiledEnv:
    env = creator(**kwargs)
    limit = limit or env.max_episode_steps
    return TimeLimit(env, limit) if limit and limit > 0 else env


def is_dynamics(make: Maker) -> bool:
    """Whether `env.id` names a subclass of `Dynamics`."""
    named = make.creator or references.load(make.settings.id, "env.id")
    return isinstance(named, type) and issubclass(named, Dynamics)


def open_dynamics(settings: EnvSettings, seed: int) -> Task:
    with reporting_failures("the environment failed"):
        try_out(_own_env(settings.id, **settings.kwargs).part)
    task = open_compiled(partial(_own_env, settings.id), settings, seed)
    if task.compiled is None:
        return task
    # Another process must load the user's class for itself, so the task holds only its name.
    return replace(task, compiled=partial(_own_simulation, settings, task.interface))


def _own_env(reference: Any, /, render_mode: str | None = None, **kwargs: Any) -> DynamicsEnv:
    return DynamicsEnv(users_dynamics(reference, kwargs), render_mode)


def _own_simulation(settings: EnvSettings, interface: Interface, frame: Frame) -> Environment:
    return Simulation.of(users_dynamics(settings.id, settings.kwargs), interface, frame)
