"""A runner trains one run after another. A plain class, which a host may put on Ray."""

import faulthandler
import sys
import time
import traceback
from typing import NamedTuple

import numpy as np

from distql.errors import DistqlError
from distql.learning import tally
from distql.learning.store import Rows
from distql.storage.archives import policy_header
from distql.study.optimality import Judge
from distql.study.parts import Batch, Entry
from distql.study.plan import Cell
from distql.training.experiment import Experiment
from distql.training.hosts import LocalHost
from distql.training.supervisor import Outcome, compile_ahead, train_in_memory
from distql.training.watcher import Watcher
from distql.training.worker import CURVE_BINS

_LONGEST_ERROR = 4000
_SECONDS_TO_GET_READY = 300.0
_CURVE_COLUMNS = np.array([tally.RETURN, tally.LENGTH, tally.EPISODES])


class Job(NamedTuple):
    variant: int
    trials: list[int]


class Watchdog(Watcher):
    """Ends this process if a run makes no progress. It works even while C code holds the GIL."""

    def __init__(self) -> None:
        self._seconds, self._set_at = 0.0, 0.0

    def allow(self, seconds: float) -> None:
        self._seconds, self._set_at = seconds, time.monotonic()
        faulthandler.dump_traceback_later(seconds + 1, exit=True, file=sys.__stderr__ or 2)

    def progress(self, done: int, mean_return: float | None = None) -> None:
        if time.monotonic() - self._set_at > 1:
            self.allow(self._seconds)


class Runner:
    def __init__(self, watcher: Watcher, host: LocalHost) -> None:
        self._watcher, self._host = watcher, host
        self._ready_for: tuple | None = None

    def train(self, job: Job, cell: Cell) -> tuple[Batch, float]:
        """The runs, failed or not, and the seconds that they took."""
        started = time.perf_counter()
        shared: Entry = {}
        own: list[Entry] = []
        tables: list[Rows] = []
        sums = np.zeros((len(job.trials), CURVE_BINS, len(_CURVE_COLUMNS)))
        for place, trial in enumerate(job.trials):
            try:
                outcome, entry = self._run(job.variant, cell, cell.config.seed + trial)
            except Exception as error:
                self._host.signals.raise_if_received()
                own.append({"error": _described(error)[-_LONGEST_ERROR:]})
                continue
            shared = shared or entry
            # The union clears what only the first run has, such as a mistake.
            whole = dict.fromkeys(shared.keys() - entry.keys()) | entry
            own.append({k: v for k, v in whole.items() if k not in shared or shared[k] != v})
            tables.append(outcome.policy.rows)
            outcome.curve.take(_CURVE_COLUMNS, axis=1, out=sums[place], mode="clip")
        return _batch(job, shared, own, sums, tables), time.perf_counter() - started

    def _run(self, variant: int, cell: Cell, seed: int) -> tuple[Outcome, Entry]:
        if self._ready_for != (wanted := (variant, seed if cell.follows_seed else None)):
            self._ready_for = None
            self._get_ready(cell, seed)
            self._ready_for = wanted
        experiment = self._experiment if cell.follows_seed else self._experiment.with_seed(seed)
        outcome = train_in_memory(experiment, self._host, self._watcher)
        rows = outcome.policy.rows
        stored = {"policy": self._header, "keys": rows.keys.shape, "cells": rows.cells.shape}
        verdict = self._judge.verdict(outcome.policy) if self._judge else {}
        return outcome, outcome.summary | verdict | stored

    def _get_ready(self, cell: Cell, seed: int) -> None:
        self._experiment = experiment = Experiment(cell.config.model_copy(update={"seed": seed}))
        compile_ahead(experiment)
        self._judge = Judge(experiment) if experiment.task.model else None
        self._header = policy_header(experiment.policy())


class GuardedRunner(Runner):
    """For a process of its own, which is ended if a run hangs."""

    def __init__(self) -> None:
        self._watchdog = Watchdog()
        super().__init__(self._watchdog, LocalHost())

    def train(self, job: Job, cell: Cell) -> tuple[Batch, float]:
        self._watchdog.allow(cell.config.train.step_timeout)
        try:
            return super().train(job, cell)
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _get_ready(self, cell: Cell, seed: int) -> None:
        self._watchdog.allow(cell.config.train.step_timeout + _SECONDS_TO_GET_READY)
        super()._get_ready(cell, seed)
        self._watchdog.allow(cell.config.train.step_timeout)


def failed(job: Job, error: str) -> Batch:
    sums = np.zeros((len(job.trials), CURVE_BINS, len(_CURVE_COLUMNS)))
    return _batch(job, {}, [{"error": error}] * len(job.trials), sums, [])


def _batch(
    job: Job, shared: Entry, own: list[Entry], sums: np.ndarray, tables: list[Rows]
) -> Batch:
    with np.errstate(invalid="ignore", divide="ignore"):
        curves = (sums[..., :-1] / sums[..., -1:]).transpose(0, 2, 1).astype(np.float32, order="C")
    keys = np.concatenate([np.zeros(0, np.int64), *(rows.keys for rows in tables)], axis=None)
    cells = np.concatenate([np.zeros(0), *(rows.cells for rows in tables)], axis=None)
    return Batch(job.variant, job.trials, shared, own, curves, keys, cells)


def _described(error: Exception) -> str:
    if isinstance(error, DistqlError):
        return str(error)
    return "".join(traceback.format_exception(error)).rstrip()
