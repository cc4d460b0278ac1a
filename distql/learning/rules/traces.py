"""Eligibility traces (Sutton and Barto, 2018, chapter 12).

With δ the error of SARSA or of Q-learning, every step does

    e(s,a) = 1,    Q += α·δ·e,    e *= γλ

A replacing trace also clears the state's other actions. An accumulating one adds 1 instead.
Watkins's Q(λ) clears all traces when an action is not greedy.

Only recent visits are kept, in one list for each tiling. Successive states share most of their
tiles, so with replacing traces those lists stay short.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Ints, Records, records
from distql.config.agent import AgentSettings
from distql.learning.exploration.base import best_action
from distql.learning.planes import Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.rules.sarsa import next_action_value
from distql.learning.team import Team

#: A trace is dropped once it is fainter than this, or after this many steps.
FAINTEST, LONGEST = 0.01, 1000


def lifetime(fade: float) -> int:
    """How many updates a visit takes part in."""
    if fade < FAINTEST:
        return 1
    return LONGEST if fade == 1 else min(1 + int(math.log(FAINTEST, fade)), LONGEST)


class Traced(Rule):
    plans: Records  # [agent]
    rows: Ints  # [agent, tiling, slot], oldest first
    visits: Records  # likewise: the action, its α·e, and how many updates it has left
    counts: Ints  # [agent, tiling]

    carried = ("rows", "visits", "counts")
    carried_rows = ("rows",)

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        plans = records(len(members), fade=np.float64, lifetime=np.int64, replacing=np.bool_)
        for agent, member in enumerate(members):
            fade = member.gamma * member.lambda_
            plans[agent] = fade, lifetime(fade), member.traces == "replacing"
        size = len(members), shape.tilings, int(plans.lifetime.max())
        visits = records(math.prod(size), step=np.float64, action=np.uint32, left=np.int32)
        return cls(plans, np.full(size, -1), visits.reshape(size), np.zeros(size[:2], np.int64))

    def remembered_rows(self) -> int:
        return self.rows.size

    def begin_episode(self, agent: int) -> None:
        for tiling in range(self.counts.shape[1]):
            self.counts[agent, tiling] = 0

    def spread(self, team: Team, step: Step, error: float, alpha: float) -> None:
        """Apply an error to this visit and the remembered ones, and let them all fade."""
        table, agent, plan = team.table, step.agent, self.plans[step.agent]
        fade, replacing = plan.fade, plan.replacing
        for tiling in range(table.encoder.tilings()):
            current, kept = table.row(step.state, tiling), 0
            for slot in range(self.counts[agent, tiling]):
                row, visit = self.rows[agent, tiling, slot], self.visits[agent, tiling, slot]
                if visit.left > 0 and not (replacing and row == current):
                    size, action, left = visit.step * fade, visit.action, visit.left
                    table.move_row(row, Q, action, error, size)
                    self.keep(agent, tiling, kept, row, action, size, left - 1)
                    kept += left > 1
            table.move_row(current, Q, step.action, error, alpha)
            self.keep(agent, tiling, kept, current, step.action, alpha, plan.lifetime - 1)
            self.counts[agent, tiling] = kept + 1

    def keep(
        self, agent: int, tiling: int, slot: int, row: int, action: int, size: float, left: int
    ) -> None:
        self.rows[agent, tiling, slot] = row
        visit = self.visits[agent, tiling, slot]
        visit.step, visit.action, visit.left = size, action, left


class SarsaLambda(Traced):
    def update(self, team: Team, step: Step) -> float:
        alpha = team.step_size(step)
        target = team.target(step, next_action_value(team, step))
        error = target - team.table.get(step.state, Q, step.action)
        self.spread(team, step, error, alpha)
        return error


class QLambda(Traced):
    def update(self, team: Team, step: Step) -> float:
        agent = step.agent
        if team.scores[agent, step.action] < team.scores[agent, best_action(team, agent)]:
            self.begin_episode(agent)
        error = team.q_error(step)
        self.spread(team, step, error, team.step_size(step))
        return error
