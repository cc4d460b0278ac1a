"""The only worker of a run that does not plan."""

from typing import Any

import numpy as np

from distql.learning.merge import MergeReport, review
from distql.learning.store import Rows, enlarged
from distql.storage.archives import Arrays
from distql.storage.folder import Folder
from distql.training.experiment import Experiment
from distql.training.worker import Worker


class LoneWorker(Worker):
    """A merge would only copy its table, so it keeps the run's and answers for the server."""

    def __init__(
        self,
        experiment: Experiment,
        number: int,
        folder: Folder | None,
        table: Rows | None = None,
        saved: Arrays | None = None,
    ) -> None:
        super().__init__(experiment, number, folder, table, saved)
        self._store = self._player.store
        self._is_touched = np.zeros(0, np.bool_)  # [row]
        # In the order of their first change, which unlike their numbers survives a resume.
        self._touched = [np.zeros(0, np.int64)]
        if table:
            self._note(self._store.rows_for(table.keys))

    def ready(self) -> bool:
        review(self._store)  # compiles it
        return super().ready()

    def merge(self, reader: int, report: MergeReport) -> tuple[MergeReport, None]:
        return report, None

    def state(self) -> Arrays:
        return {}

    def table(self, most_rows: int | None = None) -> tuple[Rows, int]:
        is_dense = self._store.layout.dense
        rows = np.flatnonzero(self._is_touched) if is_dense else np.concatenate(self._touched)
        return self._store.sample(rows, most_rows), len(rows)

    def _push(self) -> Any:
        report, rows = review(self._store)
        self._note(rows)
        return report

    def _note(self, rows: np.ndarray) -> None:
        if len(self._is_touched) < (length := len(self._store.cells)):
            self._is_touched = enlarged(self._is_touched, length, len(self._is_touched))
        if len(new := rows[~self._is_touched[rows]]):
            self._is_touched[new] = True
            self._touched.append(new)


def worker_class(experiment: Experiment) -> type[Worker]:
    return LoneWorker if experiment.is_lone else Worker
