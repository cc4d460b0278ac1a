"""The parameter server: the one merged table. A plain class, which a host may put on Ray."""

from collections import deque

import numpy as np

from distql.arrays import Ints
from distql.learning.merge import Merger, MergeReport
from distql.learning.planning.planner import Planner
from distql.learning.store import Rows, Store, enlarged
from distql.storage.archives import Arrays
from distql.training.experiment import Experiment
from distql.training.worker import Push


class ChangeLog:
    """Which rows each reader has not had yet. Work follows those rows, not the table's size."""

    def __init__(self, readers: int) -> None:
        self._version = 1
        self._stamps = np.zeros(0, np.int64)  # [row]: the version of its last change, or 0
        self._recent: deque[Ints] = deque()  # the rows of the last versions
        self._read = np.ones(readers, np.int64)

    def add(self, rows: Ints, table_length: int) -> None:
        if len(self._stamps) < table_length:
            self._stamps = enlarged(self._stamps, table_length, len(self._stamps))
        self._version += 1
        self._stamps[rows] = self._version
        self._recent.append(rows)

    def take(self, reader: int) -> Ints:
        since, self._read[reader] = self._read[reader], self._version
        missed, size = [], 0
        for _, rows in zip(range(self._version - since), reversed(self._recent), strict=False):
            missed.append(rows)
            size += len(rows)
            if size > len(self._stamps):  # a scan is now the cheaper way
                missed = [np.flatnonzero(self._stamps > since)]
                break
        while len(self._recent) > self._version - self._read.min():
            self._recent.popleft()
        return missed[0] if len(missed) == 1 else np.unique(np.concatenate(missed))

    def ever_changed(self) -> Ints:
        return np.flatnonzero(self._stamps)


class ParameterServer:
    def __init__(
        self, experiment: Experiment, table: Rows | None = None, saved: Arrays | None = None
    ) -> None:
        train = experiment.config.train
        self._store = Store(experiment.layout, table)
        self._merger = Merger(self._store, train.merge, train.workers, experiment.idle_rule)
        self._planner = None
        if train.planning:
            self._planner = Planner(self._store, experiment.members[0].gamma, saved)
        readers = train.workers if train.mode == "async" else 1
        self._log = ChangeLog(readers)
        if table:
            self._log.add(self._store.rows_for(table.keys), len(self._store.cells))
            for reader in range(readers):
                self._log.take(reader)

    def ready(self) -> None:
        """Answers once the server is built and compiled."""
        self._merger.merge([self._store.take_changes()])
        if self._planner:
            self._planner.compile()

    def merge(self, reader: int, *pushes: Push) -> tuple[MergeReport, Rows]:
        """Merge pushes in the order given, and reply with the rows that the reader lacks.

        In synchronous mode all workers read together, as reader 0.
        """
        report, changed = self._merger.merge([push.changes for push in pushes])
        if self._planner:
            report, swept = self._planner.plan(
                [push.transitions for push in pushes if push.transitions]
            )
            changed = np.union1d(changed, swept)
        self._log.add(changed, len(self._store.cells))
        unread = self._log.take(reader)
        return report, self._store.read(unread)

    def state(self) -> Arrays:
        """What a checkpoint needs besides the table."""
        return self._planner.state() if self._planner else {}

    def table(self, most_rows: int | None = None) -> tuple[Rows, int]:
        """The rows that any worker has touched, thinned evenly if need be, and their number."""
        rows = self._log.ever_changed()
        return self._store.sample(rows, most_rows), len(rows)
