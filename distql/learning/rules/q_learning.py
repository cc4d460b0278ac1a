"""Q-learning (Watkins, 1989).

Q(s,a) += α·(r + γ·max Q(s',·) - Q(s,a))
"""

from distql.learning.planes import Q
from distql.learning.rules.base import Rule, Step
from distql.learning.team import Team


class QLearning(Rule):
    def update(self, team: Team, step: Step) -> float:
        error = team.q_error(step)
        team.table.move(step.state, Q, step.action, error, team.step_size(step))
        return error
