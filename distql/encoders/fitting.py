"""Bins and cells fitted to what random play observes. No fit depends on the config's seed."""

import warnings
from contextlib import closing
from typing import Any

import numpy as np

from distql.arrays import Floats
from distql.encoders.cuts import Cut
from distql.envs.inspection import PROBE_SEED, random_play
from distql.envs.making import reporting_failures
from distql.envs.task import Task
from distql.errors import ConfigError

#: The ways to cut that a fit turns into `edges`.
EDGES = ("quantiles", "kmeans")
_DEFAULT_STEPS = 10_000
_KMEANS_ROUNDS = 20


def sample(task: Task, steps: int | None) -> list[Floats]:
    """Each agent's observations, as [observation, dimension]."""
    seen: list[list[Floats]] = [[] for _ in task.interface.agents]
    bridge = task.bridge(task.make(), task.interface, None)
    with closing(bridge), reporting_failures("the environment failed"):
        for frame in random_play(bridge, steps or _DEFAULT_STEPS, task.time_limit):
            for agent in np.flatnonzero(frame.present):
                seen[agent].append(frame.obs[agent].copy())
    return [np.array(rows, np.float64).reshape(-1, bridge.frame.obs.shape[1]) for rows in seen]


def edges(cut: Cut, samples: list[Floats]) -> list[float]:
    """Fewer than were asked for, if few distinct values were seen."""
    values = _finite(samples, f"encoder.{cut.name}")
    if cut.way == "kmeans":
        centres = np.sort(_centres(values[:, None], cut.amount)[:, 0])
        found = (centres[1:] + centres[:-1]) / 2
    else:
        found = np.unique(np.quantile(values, np.arange(1, cut.amount) / cut.amount))
        # An edge on the least value would leave the bin below it empty.
        found[found == values.min()] = np.nextafter(values.min(), np.inf)
    return np.unique(found).tolist() or [float(values[0])]


def clusters(samples: list[Floats], count: int) -> dict[str, Any]:
    """Each dimension is measured in its own standard deviations."""
    points = _finite(samples, "encoder.clusters")
    scales = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1.0)
    centres = _centres(points / scales, count) * scales
    return {"centres": centres.tolist(), "scales": scales.tolist()}


def _finite(samples: list[Floats], key: str) -> Floats:
    values = np.concatenate(samples)
    if not (len(values) and np.isfinite(values).all()):
        raise ConfigError(key, "random play gave no observations to fit, or NaN or infinite ones")
    return values


def _centres(points: Floats, count: int) -> Floats:
    from scipy.cluster.vq import kmeans2

    distinct = np.unique(points, axis=0)
    if len(distinct) <= count:
        return distinct
    start = np.random.default_rng(PROBE_SEED).choice(distinct, count, replace=False)
    with warnings.catch_warnings(action="ignore"):  # an empty cluster keeps its centre
        return kmeans2(points, start, iter=_KMEANS_ROUNDS, minit="matrix")[0]
