"""Double Q-learning (van Hasselt, 2010). A coin decides which table is A and which is B.

A(s,a) += α·(r + γ·B(s', argmax A(s',·)) - A(s,a))
"""

from distql.learning.exploration.base import ILLEGAL
from distql.learning.planes import Plane, Q
from distql.learning.rules.base import Rule, Step
from distql.learning.table import Table
from distql.learning.team import Team

SECOND = Q + 1


class DoubleQ(Rule):
    def planes(self, agent: int, q: Plane) -> list[Plane]:
        return [q, q._replace(name="second q")]

    def value(self, table: Table, agent: int, state: int, action: int) -> float:
        return 0.5 * (table.get(state, Q, action) + table.get(state, SECOND, action))

    def update(self, team: Team, step: Step) -> float:
        table, coin = team.table, team.rng.below(2)
        learning, judging = Q + coin, SECOND - coin
        best, chosen = ILLEGAL, 0
        for action in range(team.frame.actions):
            value = team.legal_next(step, learning, action)
            chosen = action if value > best else chosen
            best = value if value > best else best
        next_value = 0.0 if best == ILLEGAL else table.get(step.next_state, judging, chosen)
        error = team.target(step, next_value) - table.get(step.state, learning, step.action)
        table.move(step.state, learning, step.action, error, team.step_size(step))
        return error
