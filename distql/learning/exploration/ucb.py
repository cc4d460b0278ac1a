"""An upper confidence bound, after UCB1 (Auer, Cesa-Bianchi and Fischer, 2002).

Untried actions come first, and then the one with the highest score + c·√(ln N(s)/N(s,a)).
"""

import math

from distql.arrays import Floats
from distql.learning.exploration.base import ILLEGAL, Exploration
from distql.learning.team import Team


class UpperBound(Exploration):
    confidence: Floats  # [agent]

    def weigh(self, team: Team, agent: int, state: int, probs: Floats) -> None:
        log_visits = math.log(max(team.table.state_visits(state), 1.0))
        top, ties = ILLEGAL, 0
        for action in range(team.frame.actions):
            bound, visits = team.scores[agent, action], team.visits(state, action)
            if bound != ILLEGAL:
                bound += (
                    self.confidence[agent] * math.sqrt(log_visits / visits) if visits else math.inf
                )
            ties = 1 if bound > top else ties + (bound == top)
            probs[agent, action], top = bound, max(top, bound)
        for action in range(team.frame.actions):
            probs[agent, action] = (probs[agent, action] == top) / ties
