"""Scoring a policy: by playing episodes, and exactly where the task has a model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from distql.compiled.random import Purpose
from distql.config.model import Config
from distql.config.training import EvalSettings
from distql.encoders.own import trust
from distql.envs import exact
from distql.envs.opening import open_task
from distql.envs.tabular import Model
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.learning import tally
from distql.learning.policy import Policy
from distql.learning.store import Rows
from distql.training.trials import Totals, Trial, play_here

#: Where an episode is cut off if nothing else limits it.
DEFAULT_EPISODE_CAP = 1000


def episode_horizon(config: Config, task: Task, cap: int = DEFAULT_EPISODE_CAP) -> int:
    return task.time_limit or config.eval.max_episode_steps or cap


def solving_score(threshold: float | None, optimum: float | None) -> float | None:
    """The task's optimum, or its threshold if that is lower."""
    return min((bar for bar in (threshold, optimum) if bar is not None), default=None)


def sampled_scores(task: Task, policy: Policy, shares: Sequence[Totals]) -> dict[str, Any]:
    sums = np.sum([totals.sums for totals in shares], axis=0).tolist()
    episodes = sums[tally.EPISODES]
    if not episodes:
        return {"episodes": 0}
    mean = sums[tally.RETURN] / episodes
    variance = max(sums[tally.RETURN_SQUARED] - episodes * mean**2, 0) / max(episodes - 1, 1)
    scores = {
        "mean_return": mean,
        "std_return": math.sqrt(variance),
        "episodes": int(episodes),
        "mean_length": sums[tally.LENGTH] / episodes,
        "capped_episodes": int(sums[tally.CAPPED]),
        "unseen_share": sum(t.unseen for t in shares) / (sums[tally.STEPS] * policy.learners),
    }
    agents = task.interface.agents
    if len(agents) > 1:
        own = sums[tally.AGENT_RETURNS : tally.AGENT_RETURNS + len(agents)]
        scores["agent_returns"] = {
            a: total / episodes for a, total in zip(agents, own, strict=True)
        }
    return scores


_references: WeakKeyDictionary[Model, dict[tuple, dict[str, float]]] = WeakKeyDictionary()


def exact_scores(task: Task, policy: Policy, horizon: int) -> dict[str, float]:
    """Whichever of `exact_return`, `optimum` and `random_return` can be computed."""
    if (model := task.model) is None:
        return {}
    terms = task.team_share, horizon
    known = _references.setdefault(model, {})
    if terms not in known:
        optimum = exact.optimal_return(model, *terms)
        chance = None if optimum is None else exact.random_return(model, *terms)
        known[terms] = _computed(optimum=optimum, random_return=chance)
    joint = policy.joint_actions(model)
    own = None if joint is None else exact.policy_return(model, *terms, joint)
    return _computed(exact_return=own) | known[terms]


def _computed(**scores: float | None) -> dict[str, float]:
    return {name: score for name, score in scores.items() if score is not None}


def final_scores(
    config: Config,
    task: Task,
    policy: Policy,
    horizon: int,
    steps_trained: int,
    play: Callable[[Policy, Trial], Sequence[Totals]],
) -> dict[str, Any]:
    """The policy's score in the real environment, with whatever it can be compared to."""
    episodes = config.eval.episodes
    scores: dict[str, Any] = exact_scores(task, policy, horizon) | {"horizon": horizon}
    if not episodes:
        return {"mean_return": scores.get("exact_return"), "episodes": 0} | scores
    trial = Trial(episodes, horizon, config.seed, max_steps=config.eval.max_steps)
    scores = sampled_scores(task, policy, play(policy, trial)) | scores
    if "random_return" not in scores:
        trial = Trial(episodes, horizon, config.seed, Purpose.BASELINE, max(steps_trained // 20, 1))
        blank = replace(policy, rows=Rows(policy.rows.keys[:0], policy.rows.cells[:0]))
        scores["random_return"] = sampled_scores(task, policy, play(blank, trial))["mean_return"]
    return scores


def reopen_task(config: Config, policy: Policy) -> Task:
    """The task that a saved policy was learned on. This runs the config's code."""
    trust(policy.encoder)
    try:
        task = open_task(config.env, config.seed)
    except ConfigError as error:
        hint = "; if it has moved, correct the run's config.yaml" * ("no file" in error.problem)
        raise ConfigError(error.key, error.problem + hint) from None
    if task.interface.as_data() != policy.interface.as_data():
        raise ConfigError("env.id", "the environment's spaces have changed since it was learned")
    return task


def evaluate_here(
    config: Config, policy: Policy, summary: dict[str, Any], episodes: int | None, seed: int | None
) -> dict[str, Any]:
    """Score a saved policy in this process, in the same shares as its run's workers took."""
    task = reopen_task(config, policy)
    if episodes is not None:
        config = config.model_copy(update={"eval": EvalSettings(episodes=episodes)})
    if seed is not None:
        config = config.model_copy(update={"seed": seed})
    horizon = summary["eval"].get("horizon") or episode_horizon(config, task)

    def play(policy: Policy, trial: Trial) -> list[Totals]:
        return [play_here(task, policy, share) for share in trial.shares(config.train.workers)]

    return final_scores(config, task, policy, horizon, summary["steps"], play)
