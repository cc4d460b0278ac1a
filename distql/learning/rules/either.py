"""A team whose agents follow different rules. A team with one rule never pays for this."""

from distql.arrays import Bools, Floats, Ints
from distql.learning.planes import Plane
from distql.learning.rules.base import Rule, Step
from distql.learning.table import Table
from distql.learning.team import Team


class EitherRule(Rule):
    """For three rules or more, `second` is another of these."""

    first: Rule
    second: Rule
    in_first: Bools  # [agent]
    merged_by_first: Ints  # the numbers of its `Merge.OWN` planes

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        return (self.first if self.in_first[agent] else self.second).planes(agent, q)

    def value(self, table: Table, agent: int, state: int, action: int) -> float:
        if self.in_first[agent]:
            return self.first.value(table, agent, state, action)
        return self.second.value(table, agent, state, action)

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        if self.in_first[agent]:
            return self.first.preference(table, agent, state, action)
        return self.second.preference(table, agent, state, action)

    def prepare(self, team: Team) -> None:
        self.first.prepare(team)
        self.second.prepare(team)

    def update(self, team: Team, step: Step) -> float:
        if self.in_first[step.agent]:
            return self.first.update(team, step)
        return self.second.update(team, step)

    def begin_episode(self, agent: int) -> None:
        if self.in_first[agent]:
            self.first.begin_episode(agent)
        else:
            self.second.begin_episode(agent)

    def remembered_rows(self) -> int:
        return self.first.remembered_rows() + self.second.remembered_rows()

    def merge(self, plane: int, old: float, values: Floats, weights: Floats) -> float:
        for own in self.merged_by_first:
            if own == plane:
                return self.first.merge(plane, old, values, weights)
        return self.second.merge(plane, old, values, weights)
