"""Hysteretic Q-learning (Matignon, Laurent and Le Fort-Piat, 2007).

δ = r + γ·max Q(s',·) - Q(s,a),    Q(s,a) += α·δ if δ ≥ 0, and β·δ otherwise
"""

from collections.abc import Sequence
from typing import Self

from distql.config.agent import AgentSettings
from distql.learning.planes import Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.schedules import Schedule
from distql.learning.team import Team


class Hysteretic(Rule):
    beta: Schedule

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        return cls(Schedule.create([member.beta for member in members]))

    def update(self, team: Team, step: Step) -> float:
        error = team.q_error(step)
        if error >= 0.0:
            size = team.step_size(step)
        else:
            beta = self.beta.value(team, step.agent, step.state, step.action)
            size = self.beta.boosted(step.agent, beta, step.reward)
        team.table.move(step.state, Q, step.action, error, size)
        return error
