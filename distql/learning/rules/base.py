"""The interface of update rules."""

from typing import TYPE_CHECKING, NamedTuple

from distql.arrays import Floats, Ints
from distql.compiled import Part
from distql.learning.planes import Plane, Q
from distql.learning.table import Table

if TYPE_CHECKING:
    from distql.learning.team import Team


class Step(NamedTuple):
    """One agent's experience of one step. The reward is the one that it learns from."""

    agent: int
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


class TeamShape(NamedTuple):
    """What a rule may need to know before it starts."""

    agents: tuple[str, ...]  # the environment's
    action_counts: list[int]  # each learner's
    tilings: int
    states: int  # the most that any learner can tell apart
    offline: bool


class Rule(Part):
    """How a team learns. The loop counts a visit after each update."""

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        """This agent's planes after VISITS, in order. The first is Q, by default as given."""
        return [q]

    def value(self, table: Table, agent: int, state: int, action: int) -> float:
        """The estimate that users see as the action's Q-value."""
        return table.get(state, Q, action)

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        """What exploration and the saved policy rank actions by. It must be finite."""
        return self.value(table, agent, state, action)

    def prepare(self, team: "Team") -> None:
        """Look at the whole team's step, before any agent's update."""

    def update(self, team: "Team", step: Step) -> float:
        """Learn from a step, and return its temporal-difference error."""
        raise NotImplementedError

    def begin_episode(self, agent: int) -> None:
        """Forget what belongs to the last episode."""

    def remembered_rows(self) -> int:
        """How many rows of earlier states, over all agents, one step's updates may write."""
        return 0

    def merge(self, plane: int, old: float, values: Floats, weights: Floats) -> float:
        """Merge one cell of a `Merge.OWN` plane, given the copies of the workers that wrote it."""
        return old


class Frozen(Rule):
    """Follows a saved policy's last plane, and counts the steps from states never visited."""

    unseen: Ints  # [1]

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        return table.get(state, table.cells.shape[1] - 1, action)

    def update(self, team: "Team", step: Step) -> float:
        self.unseen[0] += team.table.state_visits(step.state) == 0.0
        return 0.0
