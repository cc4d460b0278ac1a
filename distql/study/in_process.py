"""Doing a study's runs in this process, for as long as starting Ray would not pay.

The compiled loop releases the GIL, so a few threads keep a few cores busy at no cost in start-up.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from distql.study.backlog import Backlog
from distql.study.parts import Batch
from distql.study.plan import Plan
from distql.study.runner import Runner
from distql.training.hosts import LocalHost, available_cpus
from distql.training.watcher import Watcher

_MOST_THREADS = 4
#: Until Ray's runners are at work.
_RAY_START_SECONDS = 8.0
_SECONDS_TO_MEASURE = 1.0


class _BreakOff(BaseException):
    """Ends a run early. It is no `Exception`, which a runner would take for a failure."""


class _Pulse(Watcher):
    """Hears from a run a few times a second."""

    def __init__(self, on_share: Callable[[float], None]) -> None:
        self._on_share, self._total = on_share, 1

    def begin(self, total: int, unit: str) -> None:
        self._total = total

    def progress(self, done: int, mean_return: float | None = None) -> None:
        self._on_share(min(done / self._total, 1.0))


class InProcess:
    def __init__(
        self, plan: Plan, backlog: Backlog, host: LocalHost, deliver: Callable[[Batch], None]
    ) -> None:
        self._cells, self._backlog, self._host, self._deliver = plan.cells, backlog, host, deliver
        can_share = all(cell.is_self_contained for cell in plan.cells)
        self._threads = min(available_cpus(), _MOST_THREADS) if can_share else 1
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._at_first = self._left = backlog.runs
        self._shares: dict[int, float] = {}  # by thread: how far a run that may be long has got
        self._began, self._cpu_began = time.monotonic(), time.process_time()

    def work(self, may_give_way: bool) -> None:
        """Until all is done or, if it `may_give_way`, until Ray would finish the rest sooner."""
        self._cpus = available_cpus() if may_give_way else 1
        with ThreadPoolExecutor(self._threads) as pool:
            others = [pool.submit(self._serve, thread) for thread in range(1, self._threads)]
            self._serve(0)
            for other in others:
                other.result()

    def _serve(self, thread: int) -> None:
        # Only Python code can hang in a way that a timer breaks, and timers cost time.
        is_compiled = not any(cell.why_python for cell in self._cells)
        host = LocalHost() if is_compiled else self._host
        runner = Runner(_Pulse(partial(self._on_share, thread)), host)
        try:
            while not self._stopping.is_set() and self._do_job(thread, runner):
                self._weigh_ray()
        except BaseException:
            self._stopping.set()
            raise

    def _do_job(self, thread: int, runner: Runner) -> bool:
        with self._lock:
            if not self._backlog.runs:
                return False
            job = self._backlog.take(self._threads)
            if len(job.trials) == 1:
                self._shares[thread] = 0.0
        try:
            batch, seconds = runner.train(job, self._cells[job.variant])
        except _BreakOff:
            with self._lock:
                self._backlog.put_back(job)
            return False
        with self._lock:
            self._shares.pop(thread, None)
            self._left -= len(job.trials)
            self._backlog.measure(batch, seconds)
            self._deliver(batch)
        return True

    def _on_share(self, thread: int, share: float) -> None:
        self._host.signals.raise_if_received()
        if thread in self._shares:
            self._shares[thread] = share
            self._weigh_ray()
            if self._stopping.is_set():
                raise _BreakOff

    def _weigh_ray(self) -> None:
        seconds, left = time.monotonic() - self._began, self._left
        if self._cpus > 1 and left > 1 and seconds > _SECONDS_TO_MEASURE:
            begun = sum(list(self._shares.values()))
            each = seconds / max(self._at_first - left + begun, 1e-3)
            cores_used = max((time.process_time() - self._cpu_began) / seconds, 1)
            on_ray = each * cores_used * -(-left // self._cpus) + _RAY_START_SECONDS
            if each * (left - begun) > on_ray:
                self._stopping.set()
