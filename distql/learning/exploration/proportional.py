"""Acting from a mixed policy, whose weights are the scores."""

from distql.arrays import Floats
from distql.learning.exploration.base import LOWEST, Exploration, count_reaching
from distql.learning.schedules import ANY_ACTION, Schedule
from distql.learning.team import Team


class Proportional(Exploration):
    """With probability ε any legal action, and otherwise one in proportion to its score."""

    epsilon: Schedule

    def weigh(self, team: Team, agent: int, state: int, probs: Floats) -> None:
        total = 0.0
        for action in range(team.frame.actions):
            total += max(team.scores[agent, action], 0.0)
        epsilon = self.epsilon.value(team, agent, state, ANY_ACTION) if total > 0.0 else 1.0
        exploring = epsilon / count_reaching(team, agent, LOWEST)
        following = (1.0 - epsilon) / total if total > 0.0 else 0.0
        for action in range(team.frame.actions):
            score = team.scores[agent, action]
            probs[agent, action] = exploring * (score >= LOWEST) + following * max(score, 0.0)
