"""The server's side of planning: growing the graph, and setting how hopeful it is."""

from collections.abc import Sequence

import numpy as np

from distql.arrays import Ints
from distql.learning.merge import MergeReport
from distql.learning.planning.agenda import Agenda
from distql.learning.planning.graph import Graph, absorb, sweep
from distql.learning.planning.scouting import RoundSteps, Scout
from distql.learning.store import Store, enlarged

#: A round may look at this many outcomes, and this many more for each step that it brought.
_WORK_PER_ROUND, _WORK_PER_STEP = 200_000, 500
_LONGEST_HORIZON = 1000.0
_NEGLIGIBLE = 1e-4  # of the largest reward
_LEAST_DOUBT = 0.002
#: A change of the hope's terms by this share is worth a backup of every state.
_DRIFT = 0.2


class Planner:
    def __init__(self, store: Store, gamma: float, saved: dict[str, np.ndarray] | None) -> None:
        self._store, self._graph = store, Graph.empty(store.layout.actions)
        self._numbers = np.zeros(0, np.int64)
        if saved:
            self._restore(saved)
        else:
            self._totals["gamma"] = gamma
            self._totals["lowest_reward"], self._totals["highest_reward"] = np.inf, -np.inf

    @property
    def _totals(self) -> np.void:
        return self._graph.totals.view(np.ndarray)[0]

    def plan(self, pushes: Sequence[RoundSteps]) -> tuple[MergeReport, Ints]:
        """Take in a round's steps and rewrite the values. Also returns the rows changed."""
        keys, next_keys, steps = (np.concatenate(field) for field in zip(*pushes, strict=True))
        rows, next_rows = self._store.rows_for(keys), self._store.rows_for(next_keys)
        self._reserve(len(steps))
        absorb(self._graph, steps, rows, next_rows, self._numbers)
        drift = self._set_hopes(steps["reward"])
        work = _WORK_PER_ROUND + _WORK_PER_STEP * len(steps)
        changed = np.empty(self._totals["states"], np.int64)
        report = MergeReport(*sweep(self._graph, self._store.cells, work, drift, changed), 0.0)
        return report, changed[: report.rows]

    def compile(self) -> None:
        rows, steps = np.zeros(0, np.int64), Scout.create(0).take_transitions(self._store).steps
        absorb.compiled_for(self._graph, steps, rows, rows, rows)
        sweep.compiled_for(self._graph, self._store.cells, 0, 0.0, rows)

    def state(self) -> dict[str, np.ndarray]:
        graph, agenda = self._graph, self._graph.agenda
        states, outcomes = self._totals["states"] + 1, self._totals["outcomes"] + 1
        arrays = {name: getattr(graph, name)[:states] for name in ("states", "pairs")}
        arrays |= {name: getattr(agenda, name)[:states] for name in Agenda._fields}
        arrays |= {"outcomes": graph.outcomes[:outcomes], "totals": graph.totals}
        keys = self._store.keys_of(graph.states.row[1:states])
        return {name: np.array(array) for name, array in arrays.items()} | {"keys": keys}

    def _restore(self, saved: dict[str, np.ndarray]) -> None:
        agenda = Agenda(*(saved[name].copy() for name in Agenda._fields))
        arrays = {
            name: saved[name].astype(getattr(self._graph, name).dtype).view(np.recarray)
            for name in ("states", "pairs", "outcomes", "totals")
        }
        self._graph = Graph(**arrays, agenda=agenda)
        self._graph.states.row[1:] = rows = self._store.rows_for(saved["keys"])
        self._numbers = np.zeros(len(self._store.cells), np.int64)
        self._numbers[rows] = np.arange(1, len(rows) + 1)

    def _reserve(self, steps: int) -> None:
        graph, table_rows = self._graph, len(self._store.cells)
        if len(self._numbers) < table_rows:
            self._numbers = enlarged(self._numbers, table_rows, len(self._numbers))
        states, outcomes = self._totals["states"] + 1, self._totals["outcomes"] + 1
        if len(graph.states) < (needed := min(states + 2 * steps, table_rows + 1)):
            by_state = ("urgency", "position", "heap")
            agenda = {n: enlarged(getattr(graph.agenda, n), 2 * needed, states) for n in by_state}
            graph = graph._replace(
                states=enlarged(graph.states, 2 * needed, states).view(np.recarray),
                pairs=enlarged(graph.pairs, 2 * needed, states).view(np.recarray),
                agenda=graph.agenda._replace(**agenda),
            )
        if len(graph.outcomes) < outcomes + steps:
            larger = enlarged(graph.outcomes, 2 * (outcomes + steps), outcomes)
            graph = graph._replace(outcomes=larger.view(np.recarray))
        self._graph = graph

    def _set_hopes(self, rewards: np.ndarray) -> float:
        """Scale them by the rewards seen. Returns how urgent that makes every state's backup."""
        totals = self._totals
        lowest = totals["lowest_reward"] = rewards.min(initial=totals["lowest_reward"])
        highest = totals["highest_reward"] = rewards.max(initial=totals["highest_reward"])
        if not totals["states"]:
            return 0.0
        scale = max(abs(lowest), abs(highest)) or 1.0
        values = self._graph.states.view(np.ndarray)["value"][1 : totals["states"] + 1]
        terms = {
            "ceiling": 2 * scale / max(1 - totals["gamma"], 1 / _LONGEST_HORIZON),
            "best": values.max() + scale * (highest <= 0),  # a reward may be yet to be found
            "doubt": max(2 * totals["surprised"] / max(totals["retried"], 1), _LEAST_DOUBT),
        }
        if all(abs(new - totals[name]) <= _DRIFT * abs(new) for name, new in terms.items()):
            return 0.0
        for name, new in terms.items():
            totals[name] = new
        totals["negligible"] = _NEGLIGIBLE * scale
        return float(scale)
