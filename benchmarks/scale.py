"""What one parameter server sustains, how its work follows the rows touched, and async's regret."""

import pickle
import statistics
import time

from benchmarks.common import Figure
from distql.config.reading import Source
from distql.learning.store import UNLIMITED
from distql.training import pace
from distql.training.experiment import Experiment
from distql.training.hosts import open_host
from distql.training.ledger import Ledger
from distql.training.server import ParameterServer
from distql.training.supervisor import train_in_memory
from distql.training.watcher import Watcher
from distql.training.worker import Order, Worker


def experiment(env, values):
    return Experiment(
        Source.of({"env": env, "eval": {"episodes": 0}}).with_values(values).validate()
    )


def push_after(ready, steps):
    worker = Worker(ready, 0, None)
    status, push = worker.train(Order(steps, UNLIMITED, 0, 0, False), None)
    while not status.done:
        status, push = worker.proceed()
    return push


class Replayer:
    """A simulated worker: it answers at once with a real worker's push."""

    def __init__(self, push):
        self.push = push

    def train(self, update):
        return True, self.push


def capacity(host, workers):
    """Seconds that the server, and the whole machine, spend on one push over Ray."""
    ready = experiment({"id": "Taxi-v4"}, {"train.workers": workers})
    push = push_after(ready, 100_000)
    [server] = host.spawn(TimedServer, [(host.share(ready, writable=True),)])
    replayers = host.spawn(Replayer, [(push,)] * workers, may_share=True)
    update, rounds = None, max(2048 // workers, 2)
    for round_ in range(rounds + 1):
        if round_ == 1:  # the first one compiles
            started, busy = time.perf_counter(), host.get(host.call(server, "cpu_seconds"))
        answers = [host.call(replayer, "train", update, results=2) for replayer in replayers]
        for status, _ in answers:
            host.get(status)
        report, update = host.call(server, "merge", 0, *(push for _, push in answers), results=2)
        host.get(report)
    busy = host.get(host.call(server, "cpu_seconds")) - busy
    wall = time.perf_counter() - started
    host.release()
    return busy / (rounds * workers), wall / (rounds * workers), len(push.changes.keys)


class TimedServer(ParameterServer):
    def cpu_seconds(self):
        """Of its whole process, so that Ray's work on each message counts."""
        return time.process_time()


def server_figures():
    with open_host(True, None, True, Watcher()) as host:
        costs = {workers: capacity(host, workers) for workers in (8, 64, 256, 1024)}
    for workers, (busy, wall, rows) in costs.items():
        measured = f"{1 / busy:,.0f} pushes/s, {rows / busy / 1e6:.1f}M rows/s"
        yield Figure(f"{workers} workers: the server's CPU", measured)
        yield Figure(f"{workers} workers: all on this machine", f"{1 / wall:,.0f} pushes/s")
    for kind, values, step_seconds in (
        ("compiled", {"train.steps": 10**13}, 25e-9),
        ("Python", {"train.steps": 10**10, "env.compiled": False}, 10e-6),
    ):
        ready = experiment({"id": "Taxi-v4"}, values | {"train.workers": 256})
        merging, playing = (
            256 * costs[256][0],
            pace.next_interval(ready, Ledger.start(256)) * step_seconds,
        )
        busy_share = f"{merging / (merging + playing):.0%}"
        yield Figure(f"The server's busy share, 256 {kind} workers, first round", busy_share, "50%")


def traffic_figures():
    for side in (100, 1000):
        ready = experiment(
            {"id": "gridworld", "kwargs": {"size": [side, side]}}, {"train.workers": 2}
        )
        server = ParameterServer(ready)
        for steps in (1000, 100_000):
            push, times = push_after(ready, steps), []
            for _ in range(20):
                started = time.perf_counter()
                server.merge(0, push)
                times.append(time.perf_counter() - started)
            size = f"{len(push.changes.keys):,} rows, {len(pickle.dumps(push)) / 1e3:,.0f} kB"
            yield Figure(
                f"{side}×{side} grid, a push of {steps:,} steps",
                f"{size}, {min(times) * 1e6:,.0f} µs",
            )


def regret_figures():
    cliff = {"id": "CliffWalkingSlippery-v1", "max_episode_steps": 1000}
    for interval in (250, 25_000):
        regrets = {}
        for mode in ("sync", "async"):
            values = {"train.workers": 8, "train.steps": 4_000_000, "train.sync_every": interval}
            ready = experiment(cliff, values | {"train.mode": mode})
            scores = [train_in_memory(ready.with_seed(seed)).summary["eval"] for seed in range(9)]
            regrets[mode] = statistics.mean(s["optimum"] - s["exact_return"] for s in scores)
        what = f"Mean regret on the slippery cliff, 8 workers, async, merging every {interval:,}"
        yield Figure(what, f"{regrets['async']:.3f}", f"sync: {regrets['sync']:.3f}")


def measure():
    yield from server_figures()
    yield from traffic_figures()
    yield from regret_figures()
