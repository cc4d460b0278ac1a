"""The driver of `mode: async`."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from distql.learning.store import UNLIMITED
from distql.training import pace
from distql.training.driver import Driver
from distql.training.hosts import Future
from distql.training.player import Status
from distql.training.worker import Order


class AsynchronousDriver(Driver):
    """No barrier: each push is merged as it comes, and free workers get what budget is left.

    A worker pushes after its interval or a quarter of a second, whichever comes first. That
    bounds how stale a push can be, and how long a slow worker holds steps that others could take.
    """

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._granted: dict[int, int] = {}  # the count that each running worker may reach
        self._reports: deque[Future] = deque()

    def advance(self, mark: int) -> None:
        self._hand_out()
        self._merge(self._finish_some())
        while len(self._reports) > (self._train.workers if self._running else 0):
            self._account(self.host.get(self._reports.popleft()))

    def settle(self) -> None:
        self._merge(self._finish_all())
        while self._reports:
            self._account(self.host.get(self._reports.popleft()))

    def _hand_out(self) -> None:
        ledger, train = self.ledger, self._train
        ledger.interval = pace.next_interval(self.experiment, ledger)
        totals = sum(ledger.steps), sum(ledger.episodes)
        begun = ledger.steps
        if train.episodes:
            begun = [
                ended + open_
                for ended, open_ in zip(ledger.episodes, self._in_episode, strict=True)
            ]
        left = train.budget - sum(self._granted.get(w, own) for w, own in enumerate(begun))
        for worker in range(train.workers):
            if worker in self._granted:
                continue
            grant = min(ledger.interval, left if train.steps else -(-left // train.workers))
            if grant > 0 or (train.episodes and self._in_episode[worker]):
                left -= grant
                self._granted[worker] = limit = begun[worker] + grant
                last_step = ledger.steps[worker] + ledger.interval
                limits = (limit, UNLIMITED) if train.steps else (last_step, limit)
                self._order(worker, Order(*limits, *totals, may_end_early=True))

    def _merge(self, finished: Iterable[tuple[int, Status, Future]]) -> None:
        for worker, status, push in finished:
            del self._granted[worker]
            report, self._updates[worker] = self.host.call(
                self._server, "merge", worker, push, results=2
            )
            self._reports.append(report)
            self._count(worker, status)
