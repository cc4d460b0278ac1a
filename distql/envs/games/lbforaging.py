"""The lbforaging package: what it needs mended, and when the compiled form may stand in for it."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

import gymnasium
import numpy as np

from distql import references
from distql.config.env import EnvSettings
from distql.envs.games.foraging import Meadow
from distql.envs.games.foreign import game_task
from distql.envs.making import layers, time_limit_or
from distql.envs.substitution import substitute
from distql.envs.task import NotEquivalent, Task

_CLASS = "lbforaging.foraging.environment:ForagingEnv"
_CHECKED_VERSION = "2.0."


class Mended(gymnasium.Wrapper):
    """Reports the time limit as a truncation, starts alike from one seed, and draws as text."""

    def __init__(self, env: Any, time_limit: int | None) -> None:
        super().__init__(env)
        self._bare: Any = env.unwrapped
        self._bare._max_episode_steps = time_limit or math.inf
        self.metadata = env.metadata | {"render_modes": [*env.metadata["render_modes"], "ansi"]}

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:  # players are never placed where they last stood
            for player in self._bare.players:
                player.position = None
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        observations, rewards, ended, truncated, info = self.env.step(action)
        bare = self._bare
        if bare.current_step >= bare._max_episode_steps and bare.field.any():
            ended, truncated = False, True
        return observations, rewards, ended, truncated, info

    def render(self) -> Any:
        """Food as its level, and players as a letter and their level."""
        if self._bare.render_mode != "ansi":
            return self.env.render()
        cells = [[f"{level or '.':>2}" for level in row] for row in self._bare.field]
        for number, player in enumerate(self._bare.players):
            row, column = player.position
            cells[row][column] = f"{chr(ord('A') + number)}{player.level}"
        return "\n".join(map(" ".join, cells))


def is_foraging(env: Any) -> bool:
    *_, bare = layers(env)
    return _CLASS in map(references.name_of, type(bare).__mro__)


def foraging_task(env: Any, settings: EnvSettings, make: Callable[..., Any]) -> Task:
    limit = time_limit_or(env.unwrapped._max_episode_steps, settings)
    # Rewards follow the players' levels even where they must cooperate.
    own = {"max_episode_steps": limit or -1, "shared_reward": bool(settings.shared_reward)}
    mended = partial(_make_mended, make, limit)
    task = game_task(Mended(env, limit), settings.model_copy(update=own), mended)
    return substitute(task, env, {_CLASS: _with_compiled_form})


def _make_mended(make: Callable[..., Any], time_limit: int | None, **extra: Any) -> Mended:
    """lbforaging would warn of a mode that it does not have itself."""
    as_text = extra.get("render_mode") == "ansi"
    env = make(**extra | {"render_mode": None} if as_text else extra)
    if as_text:
        env.unwrapped.render_mode = "ansi"
    return Mended(env, time_limit)


def _one_level(env: Any, name: str) -> int:
    levels = np.unique(getattr(env, name))
    if len(levels) != 1 or levels.dtype.kind != "i" or levels[0] < 1:
        raise NotEquivalent(f"`{name}` is not one positive whole number for all")
    return int(levels[0])


def _with_compiled_form(task: Task, env: Any) -> Task:
    if not version("lbforaging").startswith(_CHECKED_VERSION):
        raise NotEquivalent(f"the compiled form is that of lbforaging {_CHECKED_VERSION}x")
    if env._grid_observation or env.rows != env.cols:
        raise NotEquivalent("the compiled form has a square field, and no grid observations")
    meadow = Meadow(
        size=env.rows,
        foods=int(env.max_num_food),
        sight=int(env.sight),
        lowest_player=_one_level(env, "min_player_level"),
        highest_player=_one_level(env, "max_player_level"),
        lowest_food=_one_level(env, "min_food_level"),
        highest_food=0 if env.max_food_level is None else _one_level(env, "max_food_level"),
        force_coop=bool(env.force_coop),
        normalize_reward=bool(env._normalize_reward),
        shows_levels=bool(env._observe_agent_levels),
        penalty=float(env.penalty),
    )
    weakest_team = meadow.lowest_player * min(len(env.players), 3)
    if not (meadow.force_coop or meadow.lowest_food <= (meadow.highest_food or weakest_team)):
        raise NotEquivalent("`min_food_level` can exceed what the players can lift")
    return replace(task, compiled=meadow.environment, why_python="")
