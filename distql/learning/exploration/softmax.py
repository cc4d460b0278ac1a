"""Boltzmann exploration: an action's probability is in proportion to exp(score/τ)."""

import math

from distql.arrays import Floats
from distql.compiled import jitable
from distql.learning.exploration.base import ILLEGAL, Exploration, best_action
from distql.learning.schedules import ANY_ACTION, Schedule
from distql.learning.team import Team

#: Stands in for a temperature of 0, at which the best actions share all the probability.
COLDEST = 1e-100
#: Below this exponent a weight is lost in rounding, and exp is slow.
_NEGLIGIBLE = -40.0


@jitable
def boltzmann(team: Team, agent: int, temperature: float, probs: Floats) -> None:
    top, total = team.scores[agent, best_action(team, agent)], 0.0
    sharpness = 1.0 / max(temperature, COLDEST)
    for action in range(team.frame.actions):
        exponent = (team.scores[agent, action] - top) * sharpness
        weight = 1.0 if exponent == 0.0 else math.exp(exponent) if exponent > _NEGLIGIBLE else 0.0
        probs[agent, action] = weight
        total += weight
    for action in range(team.frame.actions):
        probs[agent, action] /= total


class Softmax(Exploration):
    temperature: Schedule

    def weigh(self, team: Team, agent: int, state: int, probs: Floats) -> None:
        boltzmann(team, agent, self.temperature.value(team, agent, state, ANY_ACTION), probs)


class LenientSoftmax(Exploration):
    """Untried actions come first. The lenient rule has already divided the scores by τ."""

    def weigh(self, team: Team, agent: int, state: int, probs: Floats) -> None:
        untried = 0.0
        for action in range(team.frame.actions):
            is_new = team.visits(state, action) == 0.0 and team.scores[agent, action] != ILLEGAL
            probs[agent, action] = is_new
            untried += is_new
        if untried == 0.0:
            boltzmann(team, agent, 1.0, probs)
        else:
            for action in range(team.frame.actions):
                probs[agent, action] /= untried
