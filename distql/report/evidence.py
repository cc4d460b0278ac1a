"""What a run's folder shows, read once for the findings and the figures."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from distql.arrays import Floats
from distql.config.agent import AgentSettings
from distql.learning.planes import VISITS
from distql.learning.policy import Policy
from distql.report.readings import tried_values
from distql.run import Run
from distql.storage import run_folder
from distql.storage.tables import read_table
from distql.training.evaluation import solving_score

Columns = dict[str, Floats]

_MOST_SNAPSHOTS = 40


def columns_of(table: Any) -> Columns:
    return {name: np.array(table[name].to_pylist(), float) for name in table.column_names}


class Evidence:
    def __init__(self, run: Run) -> None:
        self.run, self.summary = run, run.summary
        self.scores: dict[str, Any] = run.summary["eval"]

    @cached_property
    def curves(self) -> Columns:
        return columns_of(self.run.metrics)

    @cached_property
    def merges(self) -> Columns:
        """Empty before the first merge."""
        folder, name = self.run.folder, run_folder.MERGES
        return columns_of(read_table(folder, name)) if folder.exists(name) else {}

    @cached_property
    def state_visits(self) -> Floats:
        """Of each row of the table that was ever acted in."""
        visits = self.run.policy.rows.cells[:, VISITS].sum(axis=1)
        return visits[visits > 0]

    @cached_property
    def tried_values(self) -> Floats:
        return tried_values(self.run.policy)

    @cached_property
    def learners(self) -> Sequence[AgentSettings]:
        return self.run.config.learner.members(self.summary["agents"])

    @property
    def score(self) -> float | None:
        """The greedy policy's: exact if it can be, and the latest so far in an unfinished run."""
        so_far = [entry["mean_return"] for entry in self.summary["evaluations"]] or [None]
        return self.scores.get("exact_return", self.scores.get("mean_return", so_far[-1]))

    @property
    def target(self) -> float | None:
        return solving_score(self.summary["threshold"], self.scores.get("optimum"))

    def tenths(self, name: str) -> Floats:
        """A curve's mean over each tenth of training so far. Empty if it has under ten points."""
        curve = self.curves[name]
        if len(curve) < 10:
            return curve[:0]
        parts = (part[np.isfinite(part)] for part in np.array_split(curve, 10))
        return np.array([part.mean() if len(part) else np.nan for part in parts])


class Snapshots:
    """Policies from along the way, evenly thinned out, each read when it is reached."""

    def __init__(self, run: Run) -> None:
        kept = [s for s in run.summary["surveys"] if s["snapshot"] and s["q_quantiles"]]
        self._run, self._kept = run, kept[:: -1 - len(kept) // (_MOST_SNAPSHOTS + 1)][::-1]
        self.steps = [survey["steps"] for survey in self._kept]

    def __len__(self) -> int:
        return len(self._kept)

    def __iter__(self) -> Iterator[Policy]:
        return (self._run.snapshot(survey["snapshot"]).policy for survey in self._kept)
