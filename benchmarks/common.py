"""The yardsticks that speeds are compared with, and a way to run distql."""

import compileall
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import distql
from benchmarks.peer_scripts import with_textbook

CONFIGS = Path(__file__).parent.parent / "configs"


class Figure(NamedTuple):
    what: str
    measured: str
    target: str = ""


def textbook_rate(env_id, encode=int, states=None, steps=150_000):
    """Steps/s of Q-learning as books write it: a NumPy table, one step and update at a time."""
    return steps / with_textbook.learn(env_id, steps, encode=encode, states=states)[1]


def summary_of(config, values=None, **options):
    """Train into a temporary folder. `values` sets dotted keys."""
    with tempfile.TemporaryDirectory() as folder:
        return distql.train(config, folder, overrides=values, **options).summary


def training_rate(config, values=None, **options):
    return summary_of(config, values, **options)["steps_per_second"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def compile_bytecode():
    """As pip does when it installs a package, and did for the peers. A checkout may have none."""
    compileall.compile_dir(Path(distql.__file__).parent, quiet=1)


def measured_process(command, environment=None, one_core=False):
    """Run a command in a temporary folder, for its wall time and its peak memory (Linux)."""
    environment = (environment or os.environ) | {"PYTHONPATH": str(CONFIGS.parent)}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        if one_core:
            pipes["preexec_fn"] = lambda: os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        process = subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, output
        return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def best_seconds(command, repeats=3):
    return min(measured_process(command).seconds for _ in range(repeats))
