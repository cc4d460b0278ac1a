"""The interface of exploration policies, and ε-greedy."""

import math
from typing import TYPE_CHECKING

from distql.arrays import Floats
from distql.compiled import Part, jitable
from distql.learning.schedules import ANY_ACTION, Schedule

if TYPE_CHECKING:
    from distql.learning.team import Team

#: The score of an action that the mask forbids.
ILLEGAL = -math.inf
#: The lowest score that a legal action can have.
LOWEST = -1e308


class Exploration(Part):
    """Turns `team.scores[agent]`, the rule's preference for each action, into behaviour."""

    def weigh(self, team: "Team", agent: int, state: int, probs: Floats) -> None:
        """Write each action's probability into `probs[agent]`, without drawing random numbers."""
        raise NotImplementedError

    def choose(self, team: "Team", agent: int, state: int) -> int:
        probs = team.frame.probs
        self.weigh(team, agent, state, probs)
        draw, chosen = team.rng.random(), 0
        for action in range(team.frame.actions):
            if probs[agent, action] > 0.0:
                chosen = action
                draw -= probs[agent, action]
                if draw < 0.0:
                    break
        return chosen


@jitable
def best_action(team: "Team", agent: int) -> int:
    """The first action with the highest score."""
    best, chosen = team.scores[agent, 0], 0
    for action in range(1, team.frame.actions):
        score = team.scores[agent, action]
        chosen = action if score > best else chosen
        best = score if score > best else best
    return chosen


@jitable
def best_score(team: "Team", agent: int) -> float:
    best = team.scores[agent, 0]
    for action in range(1, team.frame.actions):
        best = team.scores[agent, action] if team.scores[agent, action] > best else best
    return best


@jitable
def count_reaching(team: "Team", agent: int, bar: float) -> int:
    count = 0
    for action in range(team.frame.actions):
        count += team.scores[agent, action] >= bar
    return count


@jitable
def draw_reaching(team: "Team", agent: int, bar: float) -> int:
    """One of the actions that score at least `bar`, at random."""
    to_pass = team.rng.below(count_reaching(team, agent, bar))
    chosen = 0
    for action in range(team.frame.actions - 1):
        to_pass -= team.scores[agent, action] >= bar
        chosen += to_pass >= 0
    return chosen


class EpsilonGreedy(Exploration):
    """With probability ε any legal action, and otherwise a best one."""

    epsilon: Schedule
    random_ties: bool = True

    fixed_sizes = ("random_ties",)

    def choose(self, team: "Team", agent: int, state: int) -> int:
        bar = LOWEST
        if team.rng.random() >= self.epsilon.value(team, agent, state, ANY_ACTION):
            bar = best_score(team, agent)
            if not self.random_ties or count_reaching(team, agent, bar) == 1:
                return best_action(team, agent)
        return draw_reaching(team, agent, bar)

    def weigh(self, team: "Team", agent: int, state: int, probs: Floats) -> None:
        epsilon = self.epsilon.value(team, agent, state, ANY_ACTION)
        first = best_action(team, agent)
        bar = best_score(team, agent)
        exploring = epsilon / count_reaching(team, agent, LOWEST)
        greedy = (1.0 - epsilon) / (count_reaching(team, agent, bar) if self.random_ties else 1)
        for action in range(team.frame.actions):
            score = team.scores[agent, action]
            is_best = score >= bar if self.random_ties else action == first
            probs[agent, action] = exploring * (score >= LOWEST) + greedy * is_best
