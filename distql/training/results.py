"""A run's summary and learning curves."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from distql import references
from distql.arrays import Floats
from distql.learning import tally
from distql.storage.archives import FORMAT_VERSION, Checkpoint
from distql.training.experiment import Experiment
from distql.training.ledger import Ledger

#: Seconds a step beyond which planning on it costs next to nothing.
_SLOW_STEP = 100e-6


@cache
def library_versions() -> dict[str, str]:
    libraries = ("distql", "numpy", "numba", "gymnasium", "pettingzoo", "ray", "pyarrow")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def merged_curve(checkpoint: Checkpoint) -> Floats:
    """[bin, column] over all workers."""
    return np.sum([state["tally.curve"] for state in checkpoint.workers], axis=0)


def metrics(experiment: Experiment, curve: Floats) -> dict[str, np.ndarray]:
    """One row for each stretch of training. A mean over nothing is NaN."""
    curve = curve[curve[:, tally.STEPS] + curve[:, tally.EPISODES] > 0]
    steps, episodes = curve[:, tally.STEPS], curve[:, tally.EPISODES]
    interface = experiment.task.interface
    agents = len(interface.agents)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = curve[:, tally.RETURN] / episodes
        columns = {
            "steps": steps.cumsum().astype(np.int64),
            "episodes": episodes.cumsum().astype(np.int64),
            "mean_return": mean,
            "std_return": np.sqrt(
                np.maximum(curve[:, tally.RETURN_SQUARED] / episodes - mean**2, 0)
            ),
            "mean_length": curve[:, tally.LENGTH] / episodes,
            "residual": curve[:, tally.RESIDUAL] / steps,
            "entropy": curve[:, tally.ENTROPY] / curve[:, tally.SAMPLES],
            "rewarded_share": curve[:, tally.REWARDED] / steps,
        }
        if agents > 1:
            own, joint = np.split(curve[:, tally.AGENT_RETURNS :].T, [agents])
            columns |= {
                f"return/{a}": r / episodes for a, r in zip(interface.agents, own, strict=True)
            }
            for actions, counts in zip(np.ndindex(*interface.action_counts), joint, strict=False):
                columns[f"joint/{','.join(map(str, actions))}"] = counts / steps
    return columns


def summarise(experiment: Experiment, checkpoint: Checkpoint) -> dict[str, Any]:
    """Of a run that is not scored yet."""
    ledger = Ledger(**checkpoint.ledger)
    rewards = np.array([state["tally.reward_range"] for state in checkpoint.workers])
    task, train = experiment.task, experiment.config.train
    steps, seconds = sum(ledger.steps), ledger.train_seconds
    is_slow = not experiment.trained_on.compiled and ledger.busy_seconds > 1 + steps * _SLOW_STEP
    evaluations = [
        {key: value for key, value in entry.items() if key != "greedy_digest"}
        for entry in ledger.evaluations
    ]
    return {
        "format_version": FORMAT_VERSION,
        "kind": "run",
        "status": "running",
        "stopped_by": ledger.stopped_by,
        "env": references.name_of(task.settings.id),
        "agents": list(task.interface.agents),
        "compiled": experiment.trained_on.compiled is not None,
        "why_python": experiment.trained_on.why_python or None,
        "time_limit": task.time_limit,
        "threshold": task.threshold,
        "grid": task.grid and task.grid._asdict(),
        "workers": train.workers,
        "steps": steps,
        "episodes": sum(ledger.episodes),
        "merges": ledger.rounds,
        "restarts": ledger.restarts,
        "table_rows": len(checkpoint.table.keys),
        "reward_range": [float(rewards.min()), float(rewards.max())],
        "train_seconds": seconds,
        "busy_seconds": ledger.busy_seconds,
        "steps_per_second": steps / seconds if seconds else 0.0,
        "planning_would_help": is_slow and not (train.planning or experiment.why_not_planning),
        "eval": {},
        "best": max(evaluations, key=lambda entry: entry["mean_return"], default=None),
        "evaluations": evaluations,
        "surveys": ledger.surveys,
        "versions": library_versions(),
    }
