"""Joint-action learning with agent models (Albrecht, Christianos and Schäfer, 2024, chapter 6).

With b the other agents' actions, and p(b|s) the product of their frequencies so far:

    AV(s,a) = Σ p(b|s)·Q(s,a,b)
    Q(s,a,b) += α·(r + γ·max AV(s',·) - Q(s,a,b))

There is a plane of Q for each b, and then a plane of counts for each other agent.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Ints
from distql.config.agent import AgentSettings
from distql.envs.central import own_actions
from distql.learning.exploration.base import ILLEGAL
from distql.learning.planes import Merge, Plane, Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.table import Table
from distql.learning.team import Team


class JointAction(Rule):
    action_counts: Ints
    combinations: Ints  # [agent]: how many values b takes
    others_actions: Ints  # [agent, b, other]

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        counts = shape.action_counts
        combinations = len(own_actions(counts)) // np.array(counts)
        others_actions = np.zeros((len(counts), combinations.max(), len(counts) - 1), np.int64)
        for agent, count in enumerate(combinations):
            others_actions[agent, :count] = own_actions(counts[:agent] + counts[agent + 1 :])
        return cls(np.array(counts), combinations, others_actions)

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        models = [Plane("model", Merge.COUNT)] * self.others_actions.shape[2]
        return [q] * int(self.combinations[agent]) + models

    def value(self, table: Table, agent: int, state: int, action: int) -> float:
        count = self.combinations[agent]
        plain, weighted, weights = 0.0, 0.0, 0.0
        for b in range(count):
            weight, value = 1.0, table.get(state, Q + b, action)
            for other in range(self.others_actions.shape[2]):
                weight *= table.get(state, Q + count + other, self.others_actions[agent, b, other])
            plain, weighted, weights = plain + value, weighted + weight * value, weights + weight
        return weighted / weights if weights > 0.0 else plain / count

    def update(self, team: Team, step: Step) -> float:
        table, agent, b = team.table, step.agent, 0
        for other in range(team.frame.agents - 1):
            seat = other + (other >= agent)
            action = max(team.seats[seat].action, 0)  # one that has left counts as playing 0
            b = b * self.action_counts[seat] + action
            table.add(step.state, Q + self.combinations[agent] + other, action, 1.0)
        best = ILLEGAL
        for action in range(0 if step.terminated else team.frame.actions):
            if team.frame.allows(agent, action):
                best = max(best, self.value(table, agent, step.next_state, action))
        target = team.target(step, 0.0 if best == ILLEGAL else best)
        error = target - table.get(step.state, Q + b, step.action)
        table.move(step.state, Q + b, step.action, error, team.step_size(step))
        return error
