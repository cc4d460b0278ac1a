"""Value decomposition (Sunehag et al., 2018), with tables in place of networks.

δ = r + γ·Σ max Qᵢ(s'ᵢ,·) - Σ Qᵢ(sᵢ,aᵢ),    each Qᵢ(sᵢ,aᵢ) += α·δ
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Floats
from distql.config.agent import AgentSettings
from distql.errors import ConfigError
from distql.learning.planes import Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.team import Team

_ERROR, _ACTING = range(2)


class Vdn(Rule):
    shared: Floats  # [_ERROR, _ACTING], of the step being learned from

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        n = len(members)
        for alpha in (member.alpha for member in members):
            boost = alpha.boost
            boosted = min(boost.limit, boost.factor * alpha.highest) if boost else 0
            if max(alpha.highest, boosted) > 1 / n:
                problem = f"vdn moves the team's value by {n}·α, so α must stay at most 1/{n}"
                raise ConfigError("learner.alpha", problem)
        if len({(member.gamma, member.reward) for member in members}) > 1:
            raise ConfigError("learner.agents", "a vdn team has one `gamma` and one `reward`")
        return cls(np.zeros(2))

    def prepare(self, team: Team) -> None:
        acting, rewards, change = 0, 0.0, 0.0
        for agent in range(team.frame.agents):
            if team.acted(agent):
                step = team.step_of(agent)
                ahead = (
                    0.0 if step.terminated else team.seats[agent].gamma * team.best_next(step, Q)
                )
                change += ahead - team.table.get(step.state, Q, step.action)
                acting, rewards = acting + 1, rewards + step.reward
        self.shared[_ERROR], self.shared[_ACTING] = rewards / acting + change, acting

    def update(self, team: Team, step: Step) -> float:
        # The merge must know the step that the sum takes, which is n·α.
        error, n = self.shared[_ERROR], self.shared[_ACTING]
        team.table.move(step.state, Q, step.action, error / n, n * team.step_size(step))
        return error
