"""Win or learn fast, with policy hill climbing (Bowling and Veloso, 2002).

After the update of Q-learning, with C the visits to the state and A its legal actions:

    π̄ += (π - π̄)/C
    δ = δ_win if Σ π·Q > Σ π̄·Q, and otherwise δ_lose
    each other action b gives min(π(b), δ/(|A| - 1)) to the greedy one

The table holds π as weights, which count in proportion among the legal actions.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Floats, Ints
from distql.config.agent import AgentSettings
from distql.learning.exploration.base import ILLEGAL
from distql.learning.planes import Merge, Plane, Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.schedules import ANY_ACTION, Schedule
from distql.learning.table import Table
from distql.learning.team import Team

POLICY, MEAN_POLICY = Q + 1, Q + 2


class WolfPhc(Rule):
    delta_win: Schedule
    delta_lose: Schedule
    action_counts: Ints

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        return cls(
            Schedule.create([member.delta_win for member in members]),
            Schedule.create([member.delta_lose for member in members]),
            np.array(shape.action_counts),
        )

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        uniform = 1 / int(self.action_counts[agent])
        return [q, Plane("policy", Merge.OWN, uniform), Plane("mean policy", Merge.VALUE, uniform)]

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        return table.get(state, POLICY, action)

    def merge(self, plane: int, old: float, values: Floats, weights: Floats) -> float:
        """Steps of a fixed size add up. A mean would slow the climb by the number of workers."""
        merged = old
        for value in values:
            merged += value - old
        return min(max(merged, 0.0), 1.0)

    def update(self, team: Team, step: Step) -> float:
        table, agent, state = team.table, step.agent, step.state
        error = team.q_error(step)
        table.move(state, Q, step.action, error, team.step_size(step))

        best, greedy, ties, legal, total = ILLEGAL, 0, 0, 0, 0.0
        for action in range(team.frame.actions):
            if team.scores[agent, action] != ILLEGAL:
                value = table.get(state, Q, action)
                legal, total = legal + 1, total + table.get(state, POLICY, action)
                ties = 1 if value > best else ties + (value == best)
                if value > best or (value == best and team.rng.below(ties) == 0):
                    best, greedy = value, action
        if total == 0.0:  # a mask forbids all that the policy would do
            table.put(state, POLICY, greedy, 1.0)
        elif legal > 1:
            schedule = self.delta_win if self.is_winning(team, step, total) else self.delta_lose
            delta = schedule.value(team, agent, state, ANY_ACTION)
            self.climb(team, step, greedy, total * delta / (legal - 1))
        return error

    def is_winning(self, team: Team, step: Step, total: float) -> bool:
        """Also brings the mean policy up to date."""
        table, state, lead = team.table, step.state, 0.0
        size = 1.0 / (table.state_visits(state) + 1.0)
        for action in range(team.frame.actions):
            if team.scores[step.agent, action] != ILLEGAL:
                chance = table.get(state, POLICY, action) / total
                gap = chance - table.get(state, MEAN_POLICY, action)
                table.move(state, MEAN_POLICY, action, gap, size)
                lead += (1.0 - size) * gap * table.get(state, Q, action)
        return lead > 0.0

    def climb(self, team: Team, step: Step, greedy: int, most: float) -> None:
        table, state = team.table, step.state
        gathered = table.get(state, POLICY, greedy)
        for action in range(team.frame.actions):
            weight = table.get(state, POLICY, action)
            if action != greedy and weight > 0.0 and team.scores[step.agent, action] != ILLEGAL:
                table.put(state, POLICY, action, weight - min(weight, most))
                gathered += min(weight, most)
        table.put(state, POLICY, greedy, gathered)
