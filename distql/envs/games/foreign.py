"""Learning what kind of game another library's environment is, from its spaces and random play."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from gymnasium.spaces import Space, Tuple

from distql.config.env import EnvSettings
from distql.envs.bridge import BadOutput
from distql.envs.games import bridges, zoo
from distql.envs.games.own import agent_names
from distql.envs.inspection import random_play, with_whole_floats
from distql.envs.interface import DEFAULT_ACTION_LEVELS, Interface
from distql.envs.making import time_limit_of
from distql.envs.task import Task
from distql.errors import ConfigError

_STEPS_TO_FIND_MASKS = 20
_STEPS_TO_COMPARE_REWARDS = 2000


def is_game(env: Any) -> bool:
    return zoo.is_pettingzoo(env) or _has_tuple_spaces(env)


def _has_tuple_spaces(env: Any) -> bool:
    seen, done = (getattr(env, name, None) for name in ("observation_space", "action_space"))
    return isinstance(seen, Tuple) and isinstance(done, Tuple) and len(seen) == len(done) > 0


def game_task(env: Any, settings: EnvSettings, make: Callable[..., Any]) -> Task:
    """`env` is one that `make` made."""
    kinds: tuple[type[bridges.GameBridge], type[bridges.GameBridge]]
    if _has_tuple_spaces(env):
        kinds = bridges.TupleBridge, bridges.SharedTupleBridge
        agents = agent_names(len(env.action_space))
        interface = Interface(agents, tuple(env.observation_space), tuple(env.action_space))
    else:
        kinds = bridges.ParallelBridge, bridges.SharedParallelBridge
        env, make = zoo.as_parallel(env), partial(zoo.make_parallel, make)
        interface = _parallel_interface(env)
    interface = replace(interface, action_levels=settings.action_levels or DEFAULT_ACTION_LEVELS)
    time_limit, shared = time_limit_of(env, settings), settings.shared_reward
    try:
        interface = _with_masks_noted(kinds[0](env, replace(interface, has_masks=True), None))
        interface = with_whole_floats(kinds[0](env, interface, None))
        if shared is None:
            shared = _pays_all_alike(kinds[0](env, interface, None), time_limit)
    except BadOutput as error:
        raise ConfigError("env.id", str(error)) from None
    return Task(
        settings.model_copy(update={"shared_reward": shared}),
        interface,
        make,
        time_limit,
        bridge=kinds[shared],
        why_python="distql has no compiled form of this game",
        shared_reward=shared,
        threshold=getattr(getattr(env, "spec", None), "reward_threshold", None),
    )


def _parallel_interface(env: Any) -> Interface:
    agents = list(getattr(env, "possible_agents", ()))
    if not agents or len(set(map(str, agents))) < len(agents):
        raise ConfigError("env.id", "`possible_agents` must name each agent that can play, once")
    seen, done = (tuple(map(of, agents)) for of in (env.observation_space, env.action_space))
    for space in (*seen, *done):
        if not isinstance(space, Space):
            raise ConfigError("env.id", f"expected a space from gymnasium.spaces, not {space!r}")
    return Interface(tuple(map(str, agents)), seen, done)


def _with_masks_noted(bridge: bridges.GameBridge) -> Interface:
    has_masks = any(bridge.saw_mask for _ in random_play(bridge, _STEPS_TO_FIND_MASKS))
    return replace(bridge.interface, has_masks=has_masks)


def _pays_all_alike(bridge: bridges.GameBridge, time_limit: int | None) -> bool:
    """Whether random play earns something, and every agent always the same."""
    if bridge.frame.agents == 1:
        return False
    earned = False
    for frame in random_play(bridge, _STEPS_TO_COMPARE_REWARDS, time_limit):
        if (frame.reward != frame.reward[0]).any():
            return False
        earned |= bool(frame.reward[0])
    if not earned:
        logging.getLogger("distql").warning(
            "Random play earned nothing, so scores will add up the agents' rewards. "
            "If they all get one and the same, set `env.shared_reward: true`."
        )
    return earned
