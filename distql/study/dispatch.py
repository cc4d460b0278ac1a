"""Handing out a study's runs, in this process or over Ray. Where one runs never changes it."""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection

from distql.arrays import Bools
from distql.errors import EnvironmentFailure, ProcessLost
from distql.study.parts import Batch
from distql.study.plan import Cell, Plan
from distql.study.runner import GuardedRunner, Job, Runner, failed
from distql.training.hosts import Actor, Future, Host, LocalHost, available_cpus
from distql.training.watcher import Watcher

_SECONDS_PER_JOB = 0.25
_BYTES_PER_JOB = 8_000_000
_MOST_RUNS_PER_JOB = 1000
#: Until Ray's runners are at work.
_RAY_START_SECONDS = 8.0
_SECONDS_TO_MEASURE = 1.0
_SECONDS_BETWEEN_TICKS = 0.5


class Backlog:
    """The runs that are left, in jobs sized by how long each variant's last one took."""

    def __init__(self, done: Bools) -> None:
        """`done` is by [variant, trial]."""
        left = (deque((~own).nonzero()[0].tolist()) for own in done)
        self._waiting = deque((variant, trials) for variant, trials in enumerate(left) if trials)
        self._alone: deque[Job] = deque()
        self._sizes: dict[int, int] = {}
        self.runs = int((~done).sum())

    def take(self, runners: int) -> Job:
        if self._alone:
            job = self._alone.popleft()
        else:
            variant, trials = self._waiting[0]
            size = min(self._sizes.get(variant, 1), len(trials), -(-self.runs // runners))
            job = Job(variant, [trials.popleft() for _ in range(size)])
            if not trials:
                self._waiting.popleft()
        self.runs -= len(job.trials)
        return job

    def put_back(self, job: Job) -> None:
        """Each run in a job of its own, so that one which kills its runner takes no other along."""
        self._alone.extend(Job(job.variant, [trial]) for trial in job.trials)
        self.runs += len(job.trials)

    def measure(self, batch: Batch, seconds: float) -> None:
        growth = min(_SECONDS_PER_JOB / seconds, _BYTES_PER_JOB / batch.bytes, 16)
        size = int(len(batch.trials) * growth)
        self._sizes[batch.variant] = min(max(size, 1), _MOST_RUNS_PER_JOB)


class _WorthRay(BaseException):
    """Breaks off a run, which a runner must not take for a failure."""


class _Pulse(Watcher):
    """Hears from a run in this process a few times a second, and may break it off."""

    def __init__(self, on_share: Callable[[float], None]) -> None:
        self._on_share, self._total = on_share, 1

    def begin(self, total: int, unit: str) -> None:
        self._total = total

    def progress(self, done: int, mean_return: float | None = None) -> None:
        self._on_share(min(done / self._total, 1.0))


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        backlog: Backlog,
        deliver: Callable[[Batch], None],
        on_tick: Callable[[], None],
    ) -> None:
        self._plan, self._backlog = plan, backlog
        self._deliver, self._on_tick = deliver, on_tick

    def work_here(self, host: LocalHost, may_give_way: bool) -> None:
        """Until all is done or, if it `may_give_way`, until Ray would finish the rest sooner."""
        backlog, at_first, started = self._backlog, self._backlog.runs, time.monotonic()
        cpus = available_cpus() if may_give_way else 1
        job = Job(0, [])

        def on_share(share: float) -> None:
            host.signals.raise_if_received()
            if cpus > 1 and len(job.trials) == 1:  # a run that may be long
                check(share)

        def check(share: float) -> None:
            seconds, left = time.monotonic() - started, backlog.runs + len(job.trials)
            if seconds > _SECONDS_TO_MEASURE and left > 1:
                each = seconds / max(at_first - left + share, 1e-3)
                if each * (left - share) > each * -(-left // cpus) + _RAY_START_SECONDS:
                    raise _WorthRay

        # Only Python code can hang in a way that a timer breaks, and timers cost time.
        is_compiled = not any(cell.why_python for cell in self._plan.cells)
        runner = Runner(_Pulse(on_share), LocalHost() if is_compiled else host)
        try:
            while backlog.runs:
                job = backlog.take(1)
                answer = runner.train(job, self._plan.cells[job.variant])
                job = Job(0, [])
                self._accept(*answer)
                self._on_tick()
                check(0.0)
        except _WorthRay:
            backlog.put_back(job)

    def work_on(self, host: Host) -> None:
        """A runner that dies is replaced. A run fails once two runners have died with it."""
        backlog, cells = self._backlog, self._plan.cells
        cpus = max(cell.config.train.cpus_per_worker for cell in cells)
        runners = max(min(int(host.cpus / max(cpus, 1)), backlog.runs), 1)
        idle = host.spawn(GuardedRunner, [()] * runners, cpus=cpus, may_share=True)
        busy: dict[Future, tuple[Actor, Job]] = {}
        deaths: Counter[tuple[int, int]] = Counter()
        while backlog.runs or busy:
            while idle and backlog.runs:
                job, runner = backlog.take(runners), idle.pop()
                busy[host.call(runner, "train", job, cells[job.variant])] = runner, job
            self._on_tick()
            for answer in _ready(host, busy):
                runner, job = busy.pop(answer)
                try:
                    self._accept(*host.get(answer))
                except ProcessLost:
                    host.signals.raise_if_received()
                    host.release(runner)
                    [runner] = host.spawn(GuardedRunner, [()], cpus=cpus, may_share=True)
                    deaths.update((job.variant, trial) for trial in job.trials)
                    if len(job.trials) == 1 and deaths[job.variant, job.trials[0]] > 1:
                        self._deliver(failed(job, _death(cells[job.variant])))
                    else:
                        backlog.put_back(job)
                idle.append(runner)
            host.signals.raise_if_received()

    def _accept(self, batch: Batch, seconds: float) -> None:
        self._backlog.measure(batch, seconds)
        self._deliver(batch)


def _ready(host: Host, futures: Collection[Future]) -> list[Future]:
    """Perhaps none. Runners watch themselves for hangs, so silence here means only a long run."""
    try:
        return host.wait(futures, _SECONDS_BETWEEN_TICKS)
    except EnvironmentFailure:
        return []


def _death(cell: Cell) -> str:
    seconds = cell.config.train.step_timeout
    return f"twice its process died, or hung for {seconds:g} s (`train.step_timeout`)"
