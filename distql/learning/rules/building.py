"""From the `learner` section to an update rule."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from distql.config.agent import AgentSettings
from distql.config.users_parts import created, users_class
from distql.errors import ConfigError
from distql.learning.mixing import groups_of
from distql.learning.planes import Merge, Plane, Q
from distql.learning.rules.base import Rule, TeamShape
from distql.learning.rules.double_q import DoubleQ
from distql.learning.rules.either import EitherRule
from distql.learning.rules.hysteretic import Hysteretic
from distql.learning.rules.joint_action import JointAction
from distql.learning.rules.lenient import Lenient
from distql.learning.rules.optimists import DistributedQ, RecursiveFmq
from distql.learning.rules.q_learning import QLearning
from distql.learning.rules.sarsa import ExpectedSarsa, Sarsa
from distql.learning.rules.traces import QLambda, SarsaLambda
from distql.learning.rules.vdn import Vdn
from distql.learning.rules.wolf_phc import WolfPhc

#: A rule with settings has a `create`, which reads those of every agent in the team.
_RULES: dict[str, Any] = {
    "q_learning": QLearning,
    "sarsa": Sarsa,
    "expected_sarsa": ExpectedSarsa,
    "double_q": DoubleQ,
    "sarsa_lambda": SarsaLambda,
    "q_lambda": QLambda,
    "hysteretic": Hysteretic,
    "distributed_q": DistributedQ,
    "recursive_fmq": RecursiveFmq,
    "lenient": Lenient,
    "wolf_phc": WolfPhc,
    "central_q": QLearning,
    "joint_action": JointAction,
    "vdn": Vdn,
}
_KEY = "learner.algorithm"


def build_rule(members: Sequence[AgentSettings], shape: TeamShape) -> Rule:
    """A fresh rule for the team. Raises `ConfigError` if it makes no sense for this shape."""
    *others, (last, _) = groups_of([(member.algorithm, member.options) for member in members])
    rule = _build(last, members, shape)
    taken = _own_merges(rule, last) if others else set()
    for agent, in_group in reversed(others):
        first = _build(agent, members, shape)
        merged = _own_merges(first, agent)
        if clashes := merged & taken:
            problem = f"two of these rules have their own merge for plane {min(clashes)}"
            raise ConfigError("learner.agents", f"{problem}; give your plane another number")
        rule, taken = (
            EitherRule(first, rule, in_group, np.array([*merged], np.int64)),
            taken | merged,
        )
    return rule


def _build(agent: int, members: Sequence[AgentSettings], shape: TeamShape) -> Rule:
    member = members[agent]
    if member.algorithm not in _RULES:
        return _users_rule(agent, member, shape)
    _check_suits(member, shape)
    kind = _RULES[member.algorithm]
    return kind.create(members, shape) if hasattr(kind, "create") else kind()


def _check_suits(member: AgentSettings, shape: TeamShape) -> None:
    traits, name = member.traits, member.name
    if traits.whole_team and len(shape.agents) == 1:
        raise ConfigError(_KEY, f"{name} is for games with several agents; use q_learning")
    if shape.offline and not traits.offline:
        problem = f"{name} must choose its own actions, so it cannot learn from a dataset"
        raise ConfigError(_KEY, f"{problem}; use q_learning or double_q")
    if shape.tilings > 1 and not traits.tiles:
        problem = f"{name} keeps numbers that tiles cannot share; use bins as the `encoder`"
        raise ConfigError(_KEY, problem)


def _users_rule(agent: int, member: AgentSettings, shape: TeamShape) -> Rule:
    kind = users_class(member.algorithm, Rule, ["update"], _KEY)
    rule = created(kind, member.options, "learner.options", shape)
    planes = _planes(rule, agent)
    if not (isinstance(planes, list) and planes and all(isinstance(p, Plane) for p in planes)):
        raise ConfigError(_KEY, f"{member.name}.planes must return a list of Plane, with Q first")
    if _own_merges(rule, agent) and type(rule).merge is Rule.merge:
        raise ConfigError(
            _KEY, f"{member.name} has a `Merge.OWN` plane, and needs a `merge` method"
        )
    return rule


def _planes(rule: Rule, agent: int) -> list[Plane]:
    return rule.planes(agent, Plane("q", Merge.VALUE))


def _own_merges(rule: Rule, agent: int) -> set[int]:
    return {n for n, plane in enumerate(_planes(rule, agent), Q) if plane.merge == Merge.OWN}
