"""The transitions seen so far, and prioritised sweeping over them (Moore and Atkeson, 1993).

With n steps seen from (s,a), and means taken over them, two values are kept:

    Q(s,a) = mean[r + γ·V(s')]                         V = max Q over the actions tried
    H(s,a) = (n·mean[r + γ·W(s')] + κ·B)/(n + κ)       W = max H over the legal actions
             + σ(s,a)/√n

Q gives the policy. H, the hope, is what workers act on. An untried action's hope is the most
that any action could earn. κ imagined steps lead to the best value B, for outcomes not yet seen;
κ is twice the share of second tries that went otherwise than the first, so a deterministic task
pays next to nothing for it. σ is the standard deviation of Q's target.
"""

import math

import numpy as np

from distql.arrays import Floats, Ints, Records, records
from distql.compiled import Part, kernel
from distql.learning.planes import Q
from distql.learning.planning.agenda import Agenda
from distql.learning.planning.scouting import HOPE, LEGAL

#: States and outcomes count from 1. State 0 is the end of an episode, and outcome 0 ends a chain.
NONE = 0


class Graph(Part):
    states: Records
    pairs: Records  # [state, action]
    outcomes: Records
    totals: Records  # [1]
    agenda: Agenda

    @classmethod
    def empty(cls, actions: int) -> "Graph":
        whole, real = np.int64, np.float64
        return cls(
            records(
                1,
                **dict.fromkeys(("row", "first_arrival", "greedy", "reported_greedy"), whole),
                **dict.fromkeys(("value", "hope", "reported_value"), real),
                changed=np.bool_,
            ),
            records(actions, tries=real, reward=real, squares=real, first=whole).reshape(
                1, actions
            ),
            records(
                1, origin=whole, action=whole, to=whole, count=real, next=whole, next_arrival=whole
            ),
            records(
                1,
                **dict.fromkeys(("states", "outcomes", "retried", "surprised"), whole),
                **dict.fromkeys(("gamma", "ceiling", "best", "doubt", "negligible"), real),
                **dict.fromkeys(("lowest_reward", "highest_reward"), real),
            ),
            Agenda.empty(),
        )

    def state_of(self, row: int, numbers: Ints) -> int:
        if numbers[row] == NONE:
            self.totals[0].states += 1
            numbers[row] = self.totals[0].states
            self.states[numbers[row]].row = row
            self.agenda.raise_urgency(numbers[row], math.inf, 0.0)
        return numbers[row]

    def count(self, state: int, action: int, reward: float, to: int) -> None:
        pair, totals = self.pairs[state, action], self.totals[0]
        found = pair.first
        while found != NONE and self.outcomes[found].to != to:
            found = self.outcomes[found].next
        if pair.tries == 1.0:
            totals.retried += 1
            totals.surprised += found == NONE or reward != pair.reward
        if found == NONE:
            totals.outcomes += 1
            found = totals.outcomes
            new = self.outcomes[found]
            new.origin, new.action, new.to = state, action, to
            new.next, pair.first = pair.first, found
            new.next_arrival, self.states[to].first_arrival = self.states[to].first_arrival, found
        self.outcomes[found].count += 1.0
        pair.tries += 1.0
        pair.reward += reward
        pair.squares += reward * reward
        self.agenda.raise_urgency(state, math.inf, 0.0)

    def back_up(self, state: int, row: Floats) -> int:
        """Recompute a state's row of the table, tell its predecessors, and return the work done."""
        totals, node = self.totals[0], self.states[state]
        value, hope, work = -math.inf, -math.inf, 1
        for action in range(row.shape[1]):
            pair = self.pairs[state, action]
            row[HOPE, action] = totals.ceiling
            if pair.tries > 0.0:
                work += self.back_up_pair(pair, row, action)
                if row[Q, action] > value:
                    value, node.greedy = row[Q, action], action
            if row[LEGAL, action] > 0.0:
                hope = max(hope, row[HOPE, action])
        value, hope = value if value > -math.inf else 0.0, hope if hope > -math.inf else 0.0
        moved = totals.gamma * max(abs(value - node.value), abs(hope - node.hope))
        node.value, node.hope, node.changed = value, hope, True
        arrival = node.first_arrival if moved > 0.0 else NONE
        while arrival != NONE:
            outcome = self.outcomes[arrival]
            chance = outcome.count / self.pairs[outcome.origin, outcome.action].tries
            self.agenda.raise_urgency(outcome.origin, chance * moved, totals.negligible)
            arrival, work = outcome.next_arrival, work + 1
        return work

    def back_up_pair(self, pair: Records, row: Floats, action: int) -> int:
        totals, n = self.totals[0], pair.tries
        values, squares, hopes, work = 0.0, 0.0, 0.0, 0
        found = pair.first
        while found != NONE:
            outcome = self.outcomes[found]
            after = self.states[outcome.to]
            values += outcome.count * after.value
            squares += outcome.count * after.value**2
            hopes += outcome.count * after.hope
            found, work = outcome.next, work + 1
        gamma, reward, onward = totals.gamma, pair.reward / n, values / n
        variance = pair.squares / n - reward**2 + gamma**2 * (squares / n - onward**2)
        row[Q, action] = reward + gamma * onward
        seen = pair.reward + gamma * hopes
        hope = (seen + totals.doubt * max(totals.best, seen / n)) / (n + totals.doubt)
        row[HOPE, action] = min(hope + math.sqrt(max(variance, 0.0) / n), totals.ceiling)
        return work


@kernel
def absorb(graph: Graph, steps: np.ndarray, rows: Ints, next_rows: Ints, numbers: Ints) -> None:
    """`numbers[row]` is the graph's number for a row of the table. The graph must have room."""
    for which in range(len(steps)):
        step = steps[which]
        state = graph.state_of(rows[which], numbers)
        to = NONE if step.terminated else graph.state_of(next_rows[which], numbers)
        graph.count(state, step.action, step.reward, to)


@kernel
def sweep(
    graph: Graph, cells: Floats, work: int, everywhere: float, changed: Ints
) -> tuple[int, int, float]:
    """Back up the most urgent states until `work` is spent. Lists their rows in `changed`.

    Returns their number, how many have another greedy action, and the largest change of a value.
    """
    agenda, count = graph.agenda, 0
    for state in range(1, graph.totals[0].states + 1 if everywhere else 0):
        agenda.raise_urgency(state, everywhere, 0.0)
    while agenda.size[0] > 0 and (work > 0 or agenda.urgency[agenda.heap[1]] == math.inf):
        state = agenda.pop()
        if not graph.states[state].changed:
            changed[count], count = state, count + 1
        work -= graph.back_up(state, cells[graph.states[state].row])
    greedy_changes, largest = 0, 0.0
    for which in range(count):
        node = graph.states[changed[which]]
        greedy_changes += node.greedy != node.reported_greedy
        largest = max(largest, abs(node.value - node.reported_value))
        node.reported_greedy, node.reported_value, node.changed = node.greedy, node.value, False
        changed[which] = node.row
    return count, greedy_changes, largest
