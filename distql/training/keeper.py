"""Keeping a run's folder up to date: checkpoints, snapshots and results."""

import time
from typing import Any

import numpy as np

from distql.learning.planes import VISITS, Q
from distql.learning.policy import Policy
from distql.storage import run_folder, tensorboard
from distql.storage.archives import Checkpoint, write_policy
from distql.storage.run_folder import RunFolder
from distql.storage.tables import write_table
from distql.storage.trajectories import shards
from distql.training import results
from distql.training.driver import Driver
from distql.training.experiment import Experiment
from distql.training.ledger import Ledger
from distql.training.recording import Subject
from distql.training.signals import GRACE_SECONDS

_SURVEYS = 10
_MOST_CELLS_SURVEYED = 4_000_000
_QUANTILES = np.linspace(0, 1, 21)


def seconds_between_saves(seconds_so_far: float) -> float:
    return min(max(5.0, seconds_so_far / 10), 300.0)


class Keeper:
    def __init__(self, experiment: Experiment, folder: RunFolder) -> None:
        self.folder, self._experiment, self._train = folder, experiment, experiment.config.train
        self._began = self._saved_at = time.monotonic()
        self._saving_took = 0.0
        self.saved = Ledger.start(self._train.workers)  # as of the last checkpoint on disk

    @property
    def checkpoint_is_due(self) -> bool:
        now, every = time.monotonic(), self._train.checkpoint_every
        if every == "auto":
            every = max(seconds_between_saves(now - self._began), 20 * self._saving_took)
        return now - self._saved_at >= every

    @property
    def can_save_within_grace(self) -> bool:
        return self._saving_took < GRACE_SECONDS

    def next_survey(self, ledger: Ledger) -> int:
        """The next of the evenly spaced points in the budget."""
        budget, count = self._train.budget, self._train.snapshots
        count = _SURVEYS if count == "auto" or count == 0 else count
        return -(-(ledger.surveyed_at * count // budget + 1) * budget // count)

    def survey(self, driver: Driver) -> None:
        """Note how the values are spread, and keep a snapshot if one is wanted."""
        ledger, experiment, wanted = driver.ledger, self._experiment, self._train.snapshots
        sample_size = max(_MOST_CELLS_SURVEYED // experiment.layout.initial[0].size, 1)
        table, rows = driver.table(sample_size if wanted in ("auto", 0) else None)
        policy = experiment.policy(table)
        cells = policy.rows.cells[:: 1 + len(table.keys) // 20_000]
        tried = cells[:, Q][cells[:, VISITS] > 0]
        entry: dict[str, Any] = {"steps": sum(ledger.steps), "table_rows": rows, "snapshot": None}
        entry["q_quantiles"] = np.quantile(tried, _QUANTILES).tolist() if len(tried) else []
        if wanted and len(table.keys) == rows:
            entry["snapshot"] = len(ledger.surveys) + 1
            name = run_folder.snapshot_name(entry["snapshot"])
            write_policy(self.folder, name, policy, entry["steps"])
        ledger.surveys.append(entry)
        ledger.surveyed_at = ledger.spent(self._train.unit)

    def keep_best(self, policy: Policy, ledger: Ledger) -> None:
        write_policy(self.folder, run_folder.BEST_POLICY, policy, sum(ledger.steps))

    def save(self, driver: Driver, final: bool) -> Checkpoint:
        started = time.monotonic()
        checkpoint = driver.checkpoint(final)
        self.folder.add_checkpoint(checkpoint, sum(driver.ledger.steps))
        self.publish(checkpoint, final)
        self._saved_at = time.monotonic()
        self._saving_took = self._saved_at - started
        return checkpoint

    def publish(self, checkpoint: Checkpoint, final: bool = False) -> None:
        """Write everything that follows from a checkpoint."""
        folder, experiment = self.folder, self._experiment
        self.saved = ledger = Ledger(**checkpoint.ledger)
        self.tidy()
        write_policy(
            folder, run_folder.POLICY, experiment.policy(checkpoint.table), sum(ledger.steps)
        )
        metrics = results.metrics(experiment, results.merged_curve(checkpoint))
        write_table(folder, run_folder.METRICS, metrics)
        if experiment.config.tensorboard:
            tensorboard.add_events(folder, metrics, final)
        if ledger.merges:
            merges = {key: [entry[key] for entry in ledger.merges] for key in ledger.merges[0]}
            write_table(folder, run_folder.MERGES, merges)
        folder.write_json(run_folder.SUMMARY, results.summarise(experiment, checkpoint))

    def tidy(self) -> None:
        """Remove what a stopped attempt left that its checkpoint does not list."""
        self.folder.remove_partial_files("", run_folder.SNAPSHOTS)
        if self._experiment.config.record:
            subject = Subject.of_training(self._experiment.task, self._experiment.config)
            shards.publish(self.folder, subject.description(), self.saved.shards)

    def set_status(self, status: str) -> None:
        if self.folder.exists(run_folder.SUMMARY):
            self.folder.write_json(run_folder.SUMMARY, self.folder.summary() | {"status": status})
