"""Trying an experiment briefly, to say what a run of it would be like."""

import time
from contextlib import closing
from typing import Any

from distql.learning.store import UNLIMITED
from distql.training.experiment import Experiment
from distql.training.hosts import available_cpus
from distql.training.lone_worker import worker_class
from distql.training.worker import Order

_SECONDS = 0.4


def rehearse(experiment: Experiment) -> dict[str, Any]:
    """Measured on one worker, and scaled to as many as this machine has CPUs for."""
    train = experiment.config.train
    with closing(worker_class(experiment)(experiment, 0, None)) as worker:
        order = Order(1, UNLIMITED, 0, 0, may_end_early=True)
        status, _ = worker.train(order, None)  # making the environment is not part of its speed
        started = time.perf_counter()
        while time.perf_counter() - started < _SECONDS and status.steps <= (
            train.steps or UNLIMITED
        ):
            status, _ = worker.train(order._replace(last_step=(train.steps or UNLIMITED) + 1), None)
        seconds = time.perf_counter() - started
    done = status.steps - 1 if train.steps else status.episodes
    at_once = min(train.workers, available_cpus())
    expected = train.budget / done * seconds / at_once if done else None
    return {"steps_per_second": (status.steps - 1) / seconds, "expected_seconds": expected}
