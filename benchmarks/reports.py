"""That a page stays small and quick however large its run, and what diagnostics cost training."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import distql
from benchmarks.common import Figure
from distql.config.reading import Source
from distql.learning import tally
from distql.training.experiment import Experiment
from distql.training.supervisor import train_in_memory

LAKE = {"env": {"id": "FrozenLake8x8-v1"}}


def built_in(method):
    """Compiled like distql's own code: a user's has bounds checks, which would flatter us."""
    method.__module__ = tally.__name__
    return method


class Unmeasured(tally.Tally):
    """Keeps track of episodes, which the loop needs, and adds nothing up."""

    @built_in
    def is_sampling(self, clock):
        return False

    @built_in
    def find_bin(self, clock):
        pass

    @built_in
    def add(self, column, amount):
        pass

    @built_in
    def note_reward(self, reward):
        pass


def subjects(scale):
    """Each is a small config and a large one of the same kind."""

    def field(side):
        rows = ["S" * side] * (side - 1) + ["S" * (side - 1) + "G"]
        env = {"id": "gridworld", "kwargs": {"map": rows}, "max_episode_steps": 20}
        return {"env": env, "train": {"steps": 30 * side**2}, "eval": {"episodes": 10}}

    def study(trials):
        sweep = {"learner.alpha": [0.1, 0.5], "learner.epsilon": [0.1, 0.3]}
        return {
            "env": {"id": "climbing"},
            "train": {"steps": 200},
            "trials": trials,
            "sweep": sweep,
        }

    yield "steps", *(LAKE | {"train": {"steps": n}} for n in (10**5, int(1e9 * scale)))
    yield "table_rows", field(8), field(int(1000 * scale**0.5))
    yield "runs", study(5), study(int(2500 * scale))


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def page_of(config, folder):
    """The summary, the better of two times for the whole command, and the page's bytes."""
    summary = distql.train(config, folder, ray=False).summary
    command = [sys.executable, "-m", "distql", "report", folder]
    taken = min(
        seconds(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(2)
    )
    return summary, taken, Path(folder, "report.html").stat().st_size


def diagnostics_cost(steps):
    """A run that keeps its curves, against one that does not. Saving files is not counted."""
    config = LAKE | {"train": {"steps": steps}, "eval": {"episodes": 0}}

    def with_all():
        with tempfile.TemporaryDirectory() as folder:
            return distql.train(config, folder).summary["train_seconds"]

    def with_none():
        with mock.patch.object(tally, "Tally", Unmeasured):
            outcome = train_in_memory(Experiment(Source.of(config).validate()))
        assert not outcome.curve.any()
        return outcome.summary["train_seconds"]

    full, bare = map(min, zip(*[(with_all(), with_none()) for _ in range(4)], strict=True))
    return 1 - bare / full


def measure(scale=1.0):
    for key, *configs in subjects(scale):
        with tempfile.TemporaryDirectory() as root:
            (_, small, _), (summary, large, size) = (
                page_of(config, f"{root}/{number}") for number, config in enumerate(configs)
            )
        yield Figure(
            f"report of {summary[key]:,} {key.replace('_', ' ')}",
            f"{size / 1e6:.2f} MB in {large:.1f} s; a small one takes {small:.1f} s",
            "under 5 MB, in about the same time",
        )
    cost = diagnostics_cost(int(3e7 * scale))
    yield Figure("training speed lost to diagnostics", f"{cost:.1%}", "under 10%")
