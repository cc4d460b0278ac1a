"""Lenient learning, LMRL2 (Wei and Luke, 2016).

Each action has a temperature T, and T̄ is a state's mean. With δ the error of Q-learning:

    Q(s,a) += α·δ    if δ ≥ 0, and otherwise with probability 1 - exp(-1/(θ·T(s,a)))
    T(s,a) = d·((1 - κ)·T(s,a) + κ·T̄(s')),   or d·T(s,a) at an end

A first visit sets Q to its target. A next state with an untried action counts as worth 0.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Records, records
from distql.config.agent import AgentSettings
from distql.learning.exploration.softmax import COLDEST
from distql.learning.planes import VISITS, Merge, Plane, Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.table import Table
from distql.learning.team import Team

TEMPERATURE = Q + 1
_SETTINGS = ("theta", "max_temperature", "cooling", "diffusion", "moderation", "min_temperature")
#: Cooling stops here, short of the denormal numbers that are slow to compute with.
_FROZEN = 1e-100


class Lenient(Rule):
    plans: Records  # [agent]

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        plans = records(len(members), **dict.fromkeys(_SETTINGS, np.float64), explores=np.bool_)
        for agent, member in enumerate(members):
            settings = (getattr(member, key) for key in _SETTINGS)
            plans[agent] = *settings, member.exploration == "lenient"
        return cls(plans)

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        return [q, Plane("temperature", Merge.VALUE, float(self.plans[agent].max_temperature))]

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        """Q/τ under the rule's own exploration, so that a saved policy needs no temperatures."""
        plan, value = self.plans[agent], table.get(state, Q, action)
        if not plan.explores:
            return value
        mean = self.mean_temperature(table, agent, state)
        return value / max(plan.moderation * mean * (mean >= plan.min_temperature), COLDEST)

    def mean_temperature(self, table: Table, agent: int, state: int) -> float:
        """Over the actions tried. One that a mask forbids would keep the state hot for ever."""
        total, tried = 0.0, 0
        for action in range(table.cells.shape[2]):
            is_tried = table.get(state, VISITS, action) > 0.0
            total += is_tried * table.get(state, TEMPERATURE, action)
            tried += is_tried
        return total / tried if tried else self.plans[agent].max_temperature

    def update(self, team: Team, step: Step) -> float:
        table, plan, state, action = team.table, self.plans[step.agent], step.state, step.action
        all_tried = True
        for other in range(team.frame.actions):
            is_untried = table.get(step.next_state, VISITS, other) == 0.0
            all_tried &= not (is_untried and team.frame.allows(step.agent, other))
        target = team.target(step, team.best_next(step, Q) if all_tried else 0.0)
        error = target - table.get(state, Q, action)
        temperature = table.get(state, TEMPERATURE, action)
        is_first = table.get(state, VISITS, action) == 0.0
        leniency = 0.0 if is_first or error >= 0.0 else math.exp(-1.0 / (plan.theta * temperature))
        if leniency == 0.0 or team.rng.random() >= leniency:
            table.move(state, Q, action, error, 1.0 if is_first else team.step_size(step))
        self.cool(table, step, temperature)
        return error

    def cool(self, table: Table, step: Step, temperature: float) -> None:
        """Written as a step toward a target, so that the workers' cooling compounds in a merge."""
        plan = self.plans[step.agent]
        diffusion = 0.0 if step.terminated else plan.diffusion
        size = 1.0 - plan.cooling * (1.0 - diffusion)
        if size > 0.0:
            ahead = self.mean_temperature(table, step.agent, step.next_state)
            target = max(plan.cooling * diffusion * ahead / size, _FROZEN)
            table.move(step.state, TEMPERATURE, step.action, target - temperature, size)
