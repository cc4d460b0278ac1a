"""Settling an agent's keys: which it has a use for, and what those that it leaves out become.

A key comes from the agent, or else its team, its algorithm, the task, or the general default.
"""

from typing import Any, TypeVar

from distql import references
from distql.config.agent import AgentSettings
from distql.config.algorithms import BUILT_IN, EXPLORATIONS, USERS_OWN
from distql.config.schedules import ScheduleSettings
from distql.config.training import TrainSettings
from distql.errors import ConfigError

_COMMON_KEYS = ("algorithm", "exploration", "gamma", "initial_q", "reward")
#: A user's exploration policy gets these only if they are given beside it.
OFFERED_SCHEDULES = ("epsilon", "temperature")
#: Keys that default to a multiple of another.
_MULTIPLES = {"beta": ("alpha", 0.1), "delta_lose": ("delta_win", 2.0)}
#: Options mean something only to the class that they were written for.
_OPTIONS_OF = {"options": "algorithm", "exploration_options": "exploration"}
Agent = TypeVar("Agent", bound=AgentSettings)


def chosen(agent: AgentSettings) -> dict[str, Any]:
    """The keys that were given, with their values."""
    keys = agent.model_fields_set & AgentSettings.model_fields.keys()
    return {key: value for key, value in agent if key in keys}


def _exploration(agent: AgentSettings) -> Any:
    """The one that was named, or else the one whose key was given, or else the default."""
    if "exploration" in agent.model_fields_set:
        return agent.exploration
    return _implied_exploration(agent) or agent.traits.explorations[0]


def _implied_exploration(agent: AgentSettings) -> str | None:
    given = agent.model_fields_set
    return next((name for name, keys in EXPLORATIONS.items() if given & {*keys}), None)


def _keys_in_use(agent: AgentSettings) -> tuple[str, ...]:
    users_own = ("exploration_options", *OFFERED_SCHEDULES)
    return *_COMMON_KEYS, *agent.traits.keys, *EXPLORATIONS.get(_exploration(agent), users_own)


def inheriting(agent: Agent, team: AgentSettings) -> Agent:
    """With those of the team's keys that this agent leaves out and has a use for."""
    own, offered = chosen(agent), chosen(team)
    own.setdefault("algorithm", team.algorithm)
    traits = BUILT_IN.get(own["algorithm"], USERS_OWN)
    theirs = offered.get("exploration") or _implied_exploration(team)
    suits = theirs in traits.explorations or not (theirs == "lenient" or traits.stores_policy)
    default = theirs if theirs and suits else traits.explorations[0]
    own.setdefault("exploration", _implied_exploration(agent) or default)
    named = agent.model_copy(update=own)
    for options, owner in _OPTIONS_OF.items():
        if own[owner] != getattr(team, owner):
            offered.pop(options, None)
    if own["exploration"] not in (*EXPLORATIONS, team.exploration):
        offered = {key: value for key, value in offered.items() if key not in OFFERED_SCHEDULES}
    usable = {key: offered[key] for key in _keys_in_use(named) if key in offered}
    return named.model_copy(update=usable | own)


def completed(agent: Agent, suggested: dict[str, Any]) -> Agent:
    """With every key in use chosen: by the user, the algorithm, the task, or in general."""
    own = chosen(AgentSettings.model_validate(agent.traits.defaults))
    fixed = {"algorithm": agent.algorithm, "exploration": _exploration(agent)}
    known = suggested | own | chosen(agent) | fixed
    keys = _keys_in_use(agent)
    if fixed["exploration"] not in EXPLORATIONS:
        keys = tuple(k for k in keys if k not in OFFERED_SCHEDULES or k in chosen(agent))
    values = {key: known.get(key, getattr(agent, key)) for key in keys}
    for key, (base, factor) in _MULTIPLES.items():
        if key in keys and key not in agent.model_fields_set:
            values[key] = values[base].scaled(factor, most=1.0)
    return agent.model_copy(update=values)


def check(agent: AgentSettings, place: str) -> None:
    exploration, traits = _exploration(agent), agent.traits
    if exploration not in traits.explorations:
        key = "exploration"
        if key not in agent.model_fields_set:
            key = next(k for k in EXPLORATIONS[exploration] if k in agent.model_fields_set)
        if exploration == "lenient":
            raise ConfigError(f"{place}.{key}", "needs the temperatures of `algorithm: lenient`")
        if traits.stores_policy:
            problem = f"{agent.name} stores a policy, and explores around it only by `epsilon`"
            raise ConfigError(f"{place}.{key}", problem)
    for key in sorted(chosen(agent).keys() - _keys_in_use(agent)):
        raise ConfigError(f"{place}.{key.rstrip('_')}", _why_unused(agent, key))
    full = completed(agent, {})
    for small, large in ("beta", "alpha"), ("delta_win", "delta_lose"):
        if small in traits.keys and getattr(full, small).highest > getattr(full, large).highest:
            raise ConfigError(f"{place}.{small}", f"cannot be larger than `{large}`")
    if agent.algorithm == "vdn" and full.reward == "own":
        raise ConfigError(f"{place}.reward", "vdn learns from the team's: `sum` or `mean`")


def _why_unused(agent: AgentSettings, key: str) -> str:
    if key in _OPTIONS_OF:
        return f"only your own `{_OPTIONS_OF[key]}: file.py:Class` takes these"
    for name, keys in EXPLORATIONS.items():
        if key in keys:
            current = references.name_of(_exploration(agent))
            return f"belongs to `exploration: {name}`, and {current} has no use for it"
    owners = [name for name, algorithm in BUILT_IN.items() if key in algorithm.keys]
    hint = f"; it belongs to {' and '.join(owners)}" if len(owners) <= 2 else ""
    return f"{agent.name} has no use for it{hint}"


def timed(agent: Agent, train: TrainSettings, place: str) -> Agent:
    changes = {}
    for key, value in chosen(agent).items():
        if isinstance(value, ScheduleSettings):
            try:
                changes[key] = value.resolved(train.unit, train.budget, train.workers)
            except ValueError as error:
                raise ConfigError(f"{place}.{key}", str(error)) from None
    return agent.model_copy(update=changes)
