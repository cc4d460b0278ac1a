"""A team whose agents explore in different ways."""

from distql.arrays import Bools, Floats
from distql.learning.exploration.base import Exploration
from distql.learning.team import Team


class EitherExploration(Exploration):
    """For three ways or more, `second` is another of these."""

    first: Exploration
    second: Exploration
    in_first: Bools  # [agent]

    def weigh(self, team: Team, agent: int, state: int, probs: Floats) -> None:
        if self.in_first[agent]:
            self.first.weigh(team, agent, state, probs)
        else:
            self.second.weigh(team, agent, state, probs)

    def choose(self, team: Team, agent: int, state: int) -> int:
        if self.in_first[agent]:
            return self.first.choose(team, agent, state)
        return self.second.choose(team, agent, state)
