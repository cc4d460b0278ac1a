"""The driver leads the rounds: it hands out steps, and passes pushes to the server."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from distql.errors import DistqlError
from distql.learning.merge import MergeReport
from distql.learning.policy import Policy
from distql.learning.store import UNLIMITED, Rows
from distql.storage.archives import Checkpoint
from distql.storage.folder import Folder
from distql.training import pace
from distql.training.experiment import Experiment
from distql.training.hosts import Future, Host
from distql.training.ledger import Ledger
from distql.training.lone_worker import worker_class
from distql.training.pace import split
from distql.training.player import Status
from distql.training.recording import deliver
from distql.training.server import ParameterServer
from distql.training.trials import Totals, Trial
from distql.training.worker import Order, Sealed


class Driver:
    """Synchronous rounds, in which every worker has a fixed quota of the budget."""

    def __init__(
        self,
        experiment: Experiment,
        host: Host,
        folder: Folder | None,
        ledger: Ledger,
        checkpoint: Checkpoint | None,
        on_status: Callable[[int, Status], None],
    ) -> None:
        self.experiment, self.host, self.ledger = experiment, host, ledger
        self._train, self._folder, self._on_status = experiment.config.train, folder, on_status
        numbers = range(self._train.workers)
        shared = host.share(experiment, writable=True)
        table = checkpoint and host.share(checkpoint.table)
        destination = host.reachable(folder) if folder and experiment.config.record else None
        states = checkpoint.workers if checkpoint else [None for _ in numbers]
        self._workers = host.spawn(
            worker_class(experiment),
            [(shared, number, destination, table, states[number]) for number in numbers],
            cpus=self._train.cpus_per_worker,
            may_share=experiment.trained_on.compiled is not None,
        )
        if experiment.is_lone:
            [self._server] = self._workers
        else:
            saved = checkpoint and checkpoint.server
            [self._server] = host.spawn(ParameterServer, [(shared, table, saved)])
        self._running: dict[Future, tuple[int, Future]] = {}
        self._updates: list[Future | None] = [None for _ in numbers]
        self._busy_seconds = 0.0
        starting = [host.call(actor, "ready") for actor in (self._server, *self._workers)]
        self._in_episode = [host.get(future) for future in starting][1:]
        self.start_clock()

    def start_clock(self) -> None:
        """Training time leaves out start-up, evaluations and checkpoints."""
        self._clock = time.perf_counter()

    @property
    def is_finished(self) -> bool:
        return self.ledger.spent(self._train.unit) >= self._train.budget

    def advance(self, mark: int) -> None:
        """One round. If its length changes no result, it goes no further than `mark`."""
        ledger, free = self.ledger, self.experiment.is_lone
        ledger.interval = pace.next_interval(self.experiment, ledger)
        budget = min(mark, self._train.budget) if free else self._train.budget
        totals = sum(ledger.steps), sum(ledger.episodes)
        for worker, quota in enumerate(split(budget, self._train.workers)):
            last_step = ledger.steps[worker] + ledger.interval
            if self._train.steps:
                self._order(worker, Order(min(last_step, quota), UNLIMITED, *totals, free))
            else:
                self._order(worker, Order(last_step, quota, *totals, free))
        finished = sorted(self._finish_all(), key=lambda job: job[0])
        report, update = self.host.call(
            self._server, "merge", 0, *(j[2] for j in finished), results=2
        )
        self._updates = [update] * self._train.workers
        for worker, status, _ in finished:
            self._count(worker, status)
        self._account(self.host.get(report))

    def settle(self) -> None:
        """Bring the run to a round boundary, where no worker holds anything unmerged."""

    def table(self, most_rows: int | None = None) -> tuple[Rows, int]:
        return self.host.get(self.host.call(self._server, "table", most_rows))

    def checkpoint(self, final: bool) -> Checkpoint:
        """After a final one, the workers can still evaluate, but the tables are gone."""
        sealing = [
            self.host.call(worker, "seal", final, bool(self._folder)) for worker in self._workers
        ]
        sealed: list[Sealed] = [self.host.get(future) for future in sealing]
        table, _ = self.table()
        server = self.host.get(self.host.call(self._server, "state"))
        if final:
            self._drop_tables()
        ledger = self.ledger
        ledger.episodes = [part.episodes for part in sealed]
        ledger.shards = [shard for shard in ledger.shards if not shard.get("provisional")]
        for part in sealed:
            deliver(self._folder, part.parcels)
            ledger.shards += part.shards
        return Checkpoint(ledger.as_data(), table, [part.state for part in sealed], server)

    def play(self, policy: Policy, trial: Trial) -> list[Totals]:
        """Spread a trial over the workers."""
        shared = self.host.share(policy)
        for worker, share in enumerate(trial.shares(self._train.workers)):
            self._submit(worker, "evaluate", shared, share)
        finished = sorted(self._finish_all(), key=lambda job: job[0])
        return [self.host.get(result) for _, _, result in finished]

    def _drop_tables(self) -> None:
        for dropped in [self.host.call(worker, "drop_table") for worker in self._workers]:
            self.host.get(dropped)
        if not self.experiment.is_lone:
            self.host.release(self._server)
        self._server = None

    def _order(self, worker: int, order: Order) -> None:
        self._submit(worker, "train", order, self._updates[worker])
        self._updates[worker] = None

    def _submit(self, worker: int, method: str, *args: Any) -> None:
        status, result = self.host.call(self._workers[worker], method, *args, results=2)
        self._running[status] = worker, result

    def _finish_some(self) -> Iterable[tuple[int, Status, Future]]:
        """Wait for answers. Jobs that are not done go on; those that are come with their result."""
        for answer in self.host.wait(self._running, self._train.step_timeout):
            worker, result = self._running.pop(answer)
            status: Status = self.host.get(answer)
            deliver(self._folder, status.parcels)
            self._busy_seconds += status.seconds
            self._on_status(worker, status)
            if status.done:
                yield worker, status, result
            else:
                self._submit(worker, "proceed")

    def _finish_all(self) -> Iterable[tuple[int, Status, Future]]:
        while self._running:
            yield from self._finish_some()

    def _count(self, worker: int, status: Status) -> None:
        self.ledger.steps[worker], self.ledger.episodes[worker] = status.steps, status.episodes
        self._in_episode[worker] = status.in_episode

    def _account(self, report: MergeReport) -> None:
        ledger, now = self.ledger, time.perf_counter()
        steps = sum(ledger.steps)
        if math.isinf(report.largest_change):
            raise DistqlError(f"the values diverged by step {steps:,}; lower `learner.alpha`")
        ledger.train_seconds += now - self._clock
        ledger.busy_seconds += self._busy_seconds
        self._clock, self._busy_seconds = now, 0.0
        ledger.last_rows = report.rows // (self._train.workers if self._train.mode == "sync" else 1)
        ledger.last_greedy_changes = report.greedy_changes
        times = {"seconds": ledger.train_seconds, "busy_seconds": ledger.busy_seconds}
        ledger.log_merge({"round": ledger.rounds, "steps": steps} | times | report._asdict())
