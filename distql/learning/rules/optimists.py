"""The learners that store a policy action, which is what picks one of several equal optima.

Distributed Q (Lauer and Riedmiller, 2000):

    Q(s,a) = max(Q(s,a), r + γ·max Q(s',·))

Recursive FMQ (Matignon, Laurent and Le Fort-Piat, 2012) learns Q as usual, M as distributed Q
does, and the frequency F with which M's target is as large as M:

    F = 1 if the target exceeds M, and otherwise F += α_f·([target = M] - F)
    H += α_g·(G' - H),   with G' the largest G of the next state's best actions by M, or 1 at an end
    G = F·H,   E = (1 - G)·Q + G·M

In a one-step game H stays 1, and this is the published rule. H extends it to several steps, in
the manner of the same authors' SOoN: G is how often the whole best path recurs.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from distql.arrays import Floats
from distql.config.agent import AgentSettings
from distql.learning.exploration.base import ILLEGAL, LOWEST
from distql.learning.planes import Merge, Plane, Q
from distql.learning.rules.base import Rule, Step, TeamShape
from distql.learning.table import Table
from distql.learning.team import Team

#: STORED holds the best result known for the stored action, and LOWEST for the others. Teammates
#: know the same best results, so at a merge they all follow the same worker.
STORED, MAXIMUM, FREQUENCY, AHEAD = range(Q + 1, Q + 5)
_STORED_PLANE = Plane("stored action", Merge.LEADER, LOWEST)
_LAST_BITS, _TINY = 2.0**-51, 1e-300
_OVERWHELMING = 1e9


class StoredPolicy(Rule):
    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        """The value, with just enough added for the stored action to win a tie."""
        value = self.value(table, agent, state, action)
        is_stored = table.get(state, STORED, action) > LOWEST
        return value + is_stored * (abs(value) * _LAST_BITS + _TINY)

    def store(self, team: Team, state: int, chosen: int, best_result: float) -> None:
        for action in range(team.frame.actions):
            team.table.put(state, STORED, action, best_result if action == chosen else LOWEST)


class DistributedQ(StoredPolicy):
    def planes(self, agent: int, q: Plane) -> list[Plane]:
        return [q._replace(merge=Merge.MAXIMUM), _STORED_PLANE]

    def update(self, team: Team, step: Step) -> float:
        table = team.table
        target = team.target(step, team.best_next(step, Q))
        error = target - table.get(step.state, Q, step.action)
        if error > 0.0:
            table.put(step.state, Q, step.action, target)
            record = LOWEST
            for action in range(team.frame.actions):
                record = max(record, table.get(step.state, STORED, action))
            if target > record:
                self.store(team, step.state, step.action, target)
        return max(error, 0.0)


class RecursiveFmq(StoredPolicy):
    alpha_f: Floats
    alpha_g: Floats

    @classmethod
    def create(cls, members: Sequence[AgentSettings], shape: TeamShape) -> Self:
        return cls(np.array([m.alpha_f for m in members]), np.array([m.alpha_g for m in members]))

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        frequencies = [Plane(name, Merge.VALUE, 1.0) for name in ("frequency", "frequency ahead")]
        return [q, _STORED_PLANE, Plane("maximum", Merge.MAXIMUM, q.initial), *frequencies]

    def value(self, table: Table, agent: int, state: int, action: int) -> float:
        trust, best = self.trust(table, state, action), table.get(state, MAXIMUM, action)
        return (1.0 - trust) * table.get(state, Q, action) + trust * best

    def trust(self, table: Table, state: int, action: int) -> float:
        return table.get(state, FREQUENCY, action) * table.get(state, AHEAD, action)

    def update(self, team: Team, step: Step) -> float:
        table, agent, state, action = team.table, step.agent, step.state, step.action
        error = team.q_error(step)
        table.move(state, Q, action, error, team.step_size(step))

        next_best = team.best_next(step, MAXIMUM)
        gap = self.next_trust(team, step, next_best) - table.get(state, AHEAD, action)
        table.move(state, AHEAD, action, gap, self.alpha_g[agent])
        result, best = team.target(step, next_best), table.get(state, MAXIMUM, action)
        frequency = table.get(state, FREQUENCY, action)
        if result > best:
            table.put(state, MAXIMUM, action, result)
            table.move(state, FREQUENCY, action, 1.0 - frequency, 1.0)
            # In the merge, outweigh the workers that are still counting the old maximum.
            table.move(state, FREQUENCY, action, 0.0, _OVERWHELMING)
        else:
            recurred = 1.0 if result == best else 0.0
            table.move(state, FREQUENCY, action, recurred - frequency, self.alpha_f[agent])

        self.review(team, step)
        return error

    def next_trust(self, team: Team, step: Step, next_best: float) -> float:
        trust = -1.0
        for action in range(0 if step.terminated else team.frame.actions):
            is_best = team.table.get(step.next_state, MAXIMUM, action) == next_best
            if is_best and team.frame.allows(step.agent, action):
                trust = max(trust, self.trust(team.table, step.next_state, action))
        return 1.0 if trust < 0.0 else trust

    def review(self, team: Team, step: Step) -> None:
        """Store a random best action, if the stored one is no longer among them."""
        table, top, chosen, ties = team.table, ILLEGAL, 0, 0
        for action in range(team.frame.actions):
            if team.scores[step.agent, action] != ILLEGAL:
                preference = self.preference(table, step.agent, step.state, action)
                ties = 1 if preference > top else ties + (preference == top)
                if preference > top or (preference == top and team.rng.below(ties) == 0):
                    top, chosen = preference, action
        best_result = table.get(step.state, MAXIMUM, chosen)
        if table.get(step.state, STORED, chosen) != best_result:
            self.store(team, step.state, chosen, best_result)
