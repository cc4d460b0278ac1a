"""Evaluations along the way: keeping the best policy, and deciding when to stop early."""

import zlib
from typing import Any

import numpy as np

from distql.compiled.random import Purpose
from distql.learning.planes import VISITS
from distql.learning.policy import PREFERENCE, Policy
from distql.training.driver import Driver
from distql.training.evaluation import (
    episode_horizon,
    exact_scores,
    sampled_scores,
    solving_score,
)
from distql.training.trials import Trial

_TOLERANCE = 1e-9


def evaluate_now(driver: Driver) -> tuple[Policy, bool]:
    """Score the merged table into the ledger. Returns its policy, and whether it is the best."""
    experiment, ledger = driver.experiment, driver.ledger
    config, task = experiment.config, experiment.task
    policy = experiment.policy(driver.table()[0])
    horizon = episode_horizon(config, task)
    exact = exact_scores(task, policy, horizon)
    if (score := exact.get("exact_return")) is None:
        episodes = max(config.eval.episodes, 1)
        trial = Trial(episodes, horizon, config.seed, Purpose.MONITOR, config.eval.max_steps)
        score = sampled_scores(task, policy, driver.play(policy, trial))["mean_return"]
    is_best = all(score > earlier["mean_return"] for earlier in ledger.evaluations)
    ledger.evaluations.append(
        {
            "steps": sum(ledger.steps),
            "episodes": sum(ledger.episodes),
            "mean_return": score,
            "greedy_digest": _greedy_digest(policy),
        }
    )
    if stop := config.train.stop:
        target: Any = stop.score
        if target == "solved":
            target = solving_score(task.threshold, exact.get("optimum"))
        recent = ledger.evaluations[-1 - (stop.stable or 0) :]
        last = [earlier["greedy_digest"] for earlier in recent]
        if target is not None and score >= target - _TOLERANCE * max(abs(target), 1):
            ledger.stopped_by = "score"
        elif stop.stable and len(last) > stop.stable and len(set(last)) == 1:
            ledger.stopped_by = "stable"
    return policy, is_best


def _greedy_digest(policy: Policy) -> int:
    """Equal for policies that have seen the same states, and rank the same tried action first."""
    cells = policy.rows.cells
    greedy = np.where(cells[:, VISITS] > 0, cells[:, PREFERENCE], -np.inf).argmax(axis=1)
    return zlib.crc32(greedy.tobytes(), zlib.crc32(policy.rows.keys.tobytes()))
