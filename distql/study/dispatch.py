"""Handing a study's runs to runners on Ray."""

from collections import Counter
from collections.abc import Callable, Collection

from distql.errors import EnvironmentFailure, ProcessLost
from distql.study.backlog import Backlog
from distql.study.parts import Batch
from distql.study.plan import Cell, Plan
from distql.study.runner import GuardedRunner, Job, failed
from distql.training.hosts import Actor, Future, Host

_SECONDS_BETWEEN_TICKS = 0.5


def work_on(
    host: Host,
    plan: Plan,
    backlog: Backlog,
    deliver: Callable[[Batch], None],
    on_tick: Callable[[], None],
) -> None:
    """A runner that dies is replaced. A run fails once two runners have died with it."""
    cells = plan.cells
    cpus = max(cell.config.train.cpus_per_worker for cell in cells)
    runners = max(min(int(host.cpus / max(cpus, 1)), backlog.runs), 1)
    idle = host.spawn(GuardedRunner, [()] * runners, cpus=cpus, may_share=True)
    busy: dict[Future, tuple[Actor, Job]] = {}
    deaths: Counter[tuple[int, int]] = Counter()
    while backlog.runs or busy:
        while idle and backlog.runs:
            job, runner = backlog.take(runners), idle.pop()
            busy[host.call(runner, "train", job, cells[job.variant])] = runner, job
        on_tick()
        for answer in _ready(host, busy):
            runner, job = busy.pop(answer)
            try:
                batch, seconds = host.get(answer)
            except ProcessLost:
                host.signals.raise_if_received()
                host.release(runner)
                [runner] = host.spawn(GuardedRunner, [()], cpus=cpus, may_share=True)
                deaths.update((job.variant, trial) for trial in job.trials)
                if len(job.trials) == 1 and deaths[job.variant, job.trials[0]] > 1:
                    deliver(failed(job, _death(cells[job.variant])))
                else:
                    backlog.put_back(job)
            else:
                backlog.measure(batch, seconds)
                deliver(batch)
            idle.append(runner)
        host.signals.raise_if_received()


def _ready(host: Host, futures: Collection[Future]) -> list[Future]:
    """Perhaps none. Runners watch themselves for hangs, so silence here means only a long run."""
    try:
        return host.wait(futures, _SECONDS_BETWEEN_TICKS)
    except EnvironmentFailure:
        return []


def _death(cell: Cell) -> str:
    seconds = cell.config.train.step_timeout
    return f"twice its process died, or hung for {seconds:g} s (`train.step_timeout`)"
