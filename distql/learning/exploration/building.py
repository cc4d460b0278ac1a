"""From the `learner` section to an exploration policy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from distql.config.agent import AgentSettings
from distql.config.agent_defaults import OFFERED_SCHEDULES
from distql.config.algorithms import EXPLORATIONS
from distql.config.users_parts import users_class, with_fields
from distql.errors import ConfigError, UsageError
from distql.learning.exploration.base import EpsilonGreedy, Exploration
from distql.learning.exploration.either import EitherExploration
from distql.learning.exploration.proportional import Proportional
from distql.learning.exploration.softmax import LenientSoftmax, Softmax
from distql.learning.exploration.ucb import UpperBound
from distql.learning.mixing import groups_of
from distql.learning.schedules import Schedule

_KEY = "learner.exploration"


def build_exploration(members: Sequence[AgentSettings], frozen: bool = False) -> Exploration:
    """`frozen` asks for one that works on a saved policy, which has only visits and scores."""
    if frozen and any(member.exploration not in EXPLORATIONS for member in members):
        raise UsageError("a saved run does not load your own exploration policy; give `epsilon`")
    *others, (last, _) = groups_of([(_kind(m), m.exploration_options) for m in members])
    exploration = _build(members[last], members)
    for agent, in_group in reversed(others):
        exploration = EitherExploration(_build(members[agent], members), exploration, in_group)
    return exploration


def _kind(member: AgentSettings) -> Any:
    return "proportional" if member.algorithm == "wolf_phc" else member.exploration


def _build(member: AgentSettings, team: Sequence[AgentSettings]) -> Exploration:
    match _kind(member):
        case "epsilon_greedy":
            return EpsilonGreedy(_schedule(team, "epsilon"))
        case "proportional":
            return Proportional(_schedule(team, "epsilon"))
        case "softmax":
            return Softmax(_schedule(team, "temperature"))
        case "lenient":
            return LenientSoftmax()
        case "ucb":
            return UpperBound(np.array([each.confidence for each in team]))
    return _users_exploration(member, team)


def _schedule(team: Sequence[AgentSettings], key: str) -> Schedule:
    return Schedule.create([getattr(member, key) for member in team])


def _users_exploration(member: AgentSettings, team: Sequence[AgentSettings]) -> Exploration:
    kind = users_class(member.exploration, Exploration, ["weigh"], _KEY)
    if kind.carried:
        problem = "workers may share an exploration policy, so keep what changes in a rule's planes"
        raise ConfigError(_KEY, problem)
    options: dict[str, Any] = dict(member.exploration_options)
    for key in OFFERED_SCHEDULES:
        is_wanted = key in kind._fields
        if is_wanted != (key in member.model_fields_set):
            problem = "needs it" if is_wanted else "has no field of this name"
            raise ConfigError(f"learner.{key}", f"{kind.__name__} {problem}")
        if is_wanted:
            options[key] = _schedule(team, key)
    return with_fields(kind, options, "learner.exploration_options")
