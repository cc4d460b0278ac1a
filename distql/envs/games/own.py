"""What distql's own games share: one compiled part is both the fast path and the real game."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from distql.config.env import EnvSettings
from distql.envs.frame import Environment, Frame
from distql.envs.games.bridges import ParallelBridge
from distql.envs.interface import Interface
from distql.envs.making import time_limit_or
from distql.envs.task import Task
from distql.errors import ConfigError


def agent_names(count: int) -> tuple[str, ...]:
    return tuple(f"agent_{number}" for number in range(count))


@dataclass(frozen=True)
class Rules:
    name: str
    interface: Interface
    environment: Callable[[Frame], Environment]
    draw: Callable[[Any], str]  # the environment as it stands, as text
    time_limit: int | None

    def parallel_env(self, render_mode: str | None = None) -> Any:
        from distql.envs.games.parallel_env import GameEnv

        return GameEnv(self, render_mode)


def own_game(
    settings: EnvSettings,
    interface: Interface,
    environment: Callable[[Frame], Environment],
    draw: Callable[[Any], str],
    *,
    time_limit: int | None,
    rewards_are_equal: bool,
) -> Task:
    if settings.shared_reward and not rewards_are_equal:
        raise ConfigError("env.shared_reward", "cannot be true: the agents' rewards differ")
    shared = rewards_are_equal and settings.shared_reward is not False
    rules = Rules(settings.id, interface, environment, draw, time_limit_or(time_limit, settings))
    return Task(
        settings.model_copy(update={"shared_reward": shared}),
        interface,
        rules.parallel_env,
        rules.time_limit,
        bridge=ParallelBridge,
        compiled=environment,
        is_own_step=True,
        shared_reward=shared,
    )
