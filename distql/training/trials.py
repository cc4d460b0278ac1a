"""Playing episodes with a policy that learns nothing."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from distql.arrays import Floats
from distql.compiled.random import Purpose, derive_seeds
from distql.encoders.own import trust
from distql.envs.task import Task
from distql.learning import tally
from distql.learning.exploration.base import Exploration
from distql.learning.policy import Policy
from distql.learning.rules.base import Frozen
from distql.learning.store import UNLIMITED
from distql.training.pace import split
from distql.training.player import Player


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


def play_here(task: Task, policy: Policy, trial: Trial) -> Totals:
    playing = play_trial(task, policy, trial)
    while True:
        try:
            next(playing)
        except StopIteration as finished:
            return finished.value
