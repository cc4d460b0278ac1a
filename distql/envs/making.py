"""Making the environment that a config names, with clear errors for what cannot be made."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from distql import references
from distql.config.arguments import check_arguments
from distql.config.env import EnvSettings
from distql.errors import ConfigError, DistqlError, EnvironmentFailure, suggestion


@contextmanager
def reporting_failures(doing: str) -> Iterator[None]:
    """Turn an exception in the user's code into an error that shows their traceback."""
    try:
        yield
    except DistqlError:
        raise
    except Exception as error:
        raise EnvironmentFailure(f"{doing}\n{references.user_traceback(error)}") from error


def _is_registered_form(name: str) -> bool:
    """Whether what follows `module:` is an id, rather than the name of a class or factory."""
    return name in gymnasium.registry or not name.replace(".", "_").isidentifier()


def _registered(name: str, other_names: list[str]) -> EnvSpec:
    if name in gymnasium.registry:
        return gymnasium.registry[name]
    stem = re.sub(r"-v\d+$", "", name).lower()
    if versions := sorted(n for n in gymnasium.registry if n.lower().rpartition("-v")[0] == stem):
        raise ConfigError("env.id", f"Gymnasium has no {name}; did you mean `{versions[-1]}`?")
    hint = suggestion(name, [*gymnasium.registry, *other_names])
    if name.endswith(".py"):
        hint = f"; name the class too, as in {name}:MyEnv"
    raise ConfigError("env.id", f"unknown environment {name}{hint or '; see `distql list`'}")


@dataclass(frozen=True)
class Maker:
    """Makes an environment in any process. A spec travels whole: workers lack the registry."""

    settings: EnvSettings
    creator: EnvSpec | Callable[..., Any] | None  # None if `settings.id` is a reference

    @classmethod
    def find(cls, settings: EnvSettings, other_names: list[str]) -> "Maker":
        if not isinstance(settings.id, str):
            return cls(settings, settings.id)
        module, _, name = settings.id.rpartition(":")
        if module:
            references.import_module(module, "env.id")
            if not _is_registered_form(name):
                return cls(settings, None)
        return cls(settings, _registered(name, other_names))

    def __call__(self, **extra: Any) -> Any:
        settings, creator = self.settings, self.creator
        if isinstance(settings.id, str) and ":" in settings.id:
            references.import_module(settings.id.rpartition(":")[0], "env.id")
        with reporting_failures("making the environment failed"):
            if isinstance(creator, EnvSpec):
                env = _make_registered(creator, settings, extra)
            else:
                creator = creator or references.load(settings.id, "env.id")
                check_arguments(creator, settings.kwargs, "env.kwargs")
                env = creator(**settings.kwargs | extra)
            for number, wrapper in enumerate(settings.wrappers):
                key = f"env.wrappers.{number}"
                wrap = partial(_find_wrapper(wrapper.id, key), env)
                check_arguments(wrap, wrapper.kwargs, f"{key}.kwargs")
                env = wrap(**wrapper.kwargs)
            return env


def _make_registered(spec: EnvSpec, settings: EnvSettings, extra: dict[str, Any]) -> Any:
    if "max_episode_steps" in settings.kwargs:
        raise ConfigError("env.kwargs.max_episode_steps", "set `env.max_episode_steps` instead")
    try:
        entry: Any = spec.entry_point
        creator = load_env_creator(entry) if isinstance(entry, str) else entry
        check_arguments(creator, settings.kwargs, "env.kwargs")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gymnasium.make(
                spec,
                max_episode_steps=settings.max_episode_steps,
                disable_env_checker=True,
                **settings.kwargs | extra,
            )
    except gymnasium.error.DependencyNotInstalled as error:
        raise ConfigError("env.id", str(error)) from None


def _find_wrapper(name: Any, key: str) -> Callable[..., Any]:
    if isinstance(name, str) and ":" not in name:
        name = f"gymnasium.wrappers:{name}"
    return references.load(name, key)


def layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, then the environment."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env
    yield env


def time_limit_of(env: Any, settings: EnvSettings) -> int | None:
    limited = (w for w in layers(env) if isinstance(w, gymnasium.wrappers.TimeLimit))
    limits = [wrapper._max_episode_steps for wrapper in limited] + [settings.max_episode_steps or 0]
    return min((limit for limit in limits if limit > 0), default=None)


def time_limit_or(default: int | None, settings: EnvSettings) -> int | None:
    limit = settings.max_episode_steps or default
    return None if limit == -1 else limit
