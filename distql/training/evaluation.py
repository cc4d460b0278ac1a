"""Scoring a policy: by playing episodes, and exactly where the task has a model."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from distql.arrays import Floats
from distql.compiled.random import Purpose, derive_seeds
from distql.config.model import Config
from distql.config.training import EvalSettings
from distql.encoders.own import trust
from distql.envs import exact
from distql.envs.opening import open_task
from distql.envs.tabular import Model
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.learning import tally
from distql.learning.exploration.base import Exploration
from distql.learning.policy import Policy
from distql.learning.rules.base import Frozen
from distql.learning.store import UNLIMITED, Rows
from distql.training.player import Player

#: Where an episode is cut off if nothing else limits it.
DEFAULT_EPISODE_CAP = 1000


def split(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


@dataclass(frozen=True)
class Trial:
    """Some episodes for a policy to play."""

    episodes: int
    horizon: int
    seed: int
    purpose: Purpose = Purpose.EVALUATE
    max_steps: int | None = None  # no episode starts after this many
    share: int = 0

    def shares(self, workers: int) -> list["Trial"]:
        """For at most that many workers: fewer if each one's first episode would be too much."""
        affordable = max(self.max_steps // self.horizon, 1) if self.max_steps else workers
        count = max(min(workers, self.episodes, affordable), 1)
        max_steps = self.max_steps and max(self.max_steps // count, 1)
        return [
            replace(self, episodes=episodes, max_steps=max_steps, share=share)
            for share, episodes in enumerate(split(self.episodes, count))
        ]


class Totals(NamedTuple):
    sums: Floats  # one bin of a curve
    unseen: int  # choices made in a state that training never visited


def policy_player(
    task: Task, policy: Policy, exploration: Exploration, seeds: list[int], **options: Any
) -> Player:
    """A player that learns nothing. `options` are its `compiled`, `time_limit` and `tape`."""
    trust(policy.encoder)  # playing runs the config's code in any case
    env_seed, team_seed = seeds
    return Player(
        task,
        central=policy.central,
        env_seed=env_seed,
        make_team=lambda frame: policy.team(frame, team_seed, exploration),
        store=policy.store,
        tally=tally.Tally.create(task.interface.action_counts, task.team_share, 1, 1, False),
        **options,
    )


def trial_player(task: Task, policy: Policy, trial: Trial) -> Player:
    """Final scores come from the environment's own step; those along the way need not."""
    seeds = derive_seeds(trial.seed, trial.purpose, trial.share)
    exploration = policy.epsilon_greedy(float(trial.purpose == Purpose.BASELINE), random_ties=False)
    compiled = task.is_own_step or trial.purpose == Purpose.MONITOR
    return policy_player(
        task, policy, exploration, seeds, compiled=compiled, time_limit=trial.horizon
    )


def play_trial(task: Task, policy: Policy, trial: Trial) -> Generator[None, None, Totals]:
    with closing(trial_player(task, policy, trial)) as player:
        yield from player.slices(trial.max_steps or UNLIMITED, trial.episodes)
        yield from player.slices(UNLIMITED, 0)
        rule = player.team.rule
        assert isinstance(rule, Frozen)
        return Totals(player.tally.curve[0], int(rule.unseen[0]))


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


def play_here(task: Task, policy: Policy, trial: Trial) -> Totals:
    playing = play_trial(task, policy, trial)
    while True:
        try:
            next(playing)
        except StopIteration as finished:
            return finished.value


def reopen_task(config: Config, policy: Policy) -> Task:
    """The task that a saved policy was learned on. This runs the config's code."""
    trust(policy.encoder)
    task = open_task(config.env, config.seed)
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
    horizon = summary["eval"].get("horizon") or task.time_limit or DEFAULT_EPISODE_CAP

    def play(policy: Policy, trial: Trial) -> list[Totals]:
        return [play_here(task, policy, share) for share in trial.shares(config.train.workers)]

    return final_scores(config, task, policy, horizon, summary["steps"], play)
