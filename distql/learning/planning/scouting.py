"""The workers' side of planning: follow the server's optimistic values, and report each step."""

from typing import NamedTuple

import numpy as np

from distql.arrays import Ints, Records, records
from distql.learning.exploration.base import ILLEGAL
from distql.learning.planes import VISITS, Merge, Plane, Q
from distql.learning.rules.base import Rule, Step
from distql.learning.store import Store
from distql.learning.table import Table
from distql.learning.team import Team

#: The optimistic values that workers act on, and 1 for each action ever seen to be legal.
HOPE, LEGAL = Q + 1, Q + 2
#: The hope for a state that the server has not heard of. It is above any real value.
_UNHEARD_OF = 1e100


class RoundSteps(NamedTuple):
    """One round's steps."""

    keys: Ints
    next_keys: Ints
    steps: Records


class Scout(Rule):
    """Only the server writes Q. Until it replies, a worker lowers hopes that proved false."""

    log: Records
    logged: Ints  # [1]

    @classmethod
    def create(cls, longest_round: int) -> "Scout":
        numbers = dict.fromkeys(("state", "next_state", "action"), np.int32)
        log = records(longest_round, reward=np.float64, **numbers, terminated=np.bool_)
        return cls(log, np.zeros(1, np.int64))

    def planes(self, agent: int, q: Plane) -> list[Plane]:
        return [q, Plane("hope", Merge.MAXIMUM, _UNHEARD_OF), Plane("legal", Merge.MAXIMUM)]

    def preference(self, table: Table, agent: int, state: int, action: int) -> float:
        untried = table.get(state, VISITS, action) == 0.0
        return 2 * _UNHEARD_OF if untried else table.get(state, HOPE, action)

    def update(self, team: Team, step: Step) -> float:
        table, entry = team.table, self.log[self.logged[0]]
        entry.state, entry.action, entry.next_state = step.state, step.action, step.next_state
        entry.reward, entry.terminated = step.reward, step.terminated
        self.logged[0] += 1
        for action in range(team.frame.actions):
            self.note_legal(table, step.state, action, team.scores[0, action] != ILLEGAL)
            if not step.terminated:
                self.note_legal(table, step.next_state, action, team.frame.allows(0, action))
        hope = table.get(step.state, HOPE, step.action)
        alpha = 1.0 / (table.get(step.state, VISITS, step.action) + 1.0)
        target = min(hope, team.target(step, team.best_next(step, HOPE)))
        table.put(step.state, HOPE, step.action, (1.0 - alpha) * hope + alpha * target)
        return team.q_error(step)

    def note_legal(self, table: Table, state: int, action: int, is_legal: bool) -> None:
        if is_legal and table.get(state, LEGAL, action) == 0.0:
            table.put(state, LEGAL, action, 1.0)

    def take_transitions(self, store: Store) -> RoundSteps:
        steps = self.log.view(np.ndarray)[: self.logged[0]].copy()
        self.logged[0] = 0
        onward = np.where(steps["terminated"], steps["state"], steps["next_state"])
        return RoundSteps(store.keys_of(steps["state"]), store.keys_of(onward), steps)
