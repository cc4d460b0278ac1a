"""Cross-play: how well agents do with partners that they did not train with."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from distql.arrays import Floats
from distql.config.model import Config
from distql.envs import exact
from distql.envs.task import Task
from distql.errors import UsageError
from distql.learning.policy import Policy
from distql.learning.store import Rows
from distql.training.evaluation import sampled_scores
from distql.training.trials import Trial, play_here

SEEDS = 16
EPISODES = 20


def cross_play(
    config: Config, task: Task, policies: Sequence[Policy], horizon: int, episodes: int = EPISODES
) -> Floats:
    """[i, j]: the team's return with the first agent from policy i and the others from policy j.

    It is exact where the task has a model, and otherwise a mean over `episodes`.
    """
    if len(task.interface.agents) < 2:
        raise UsageError("cross-play needs a game, and this task has one agent")
    if (matrix := _exactly(task, policies, horizon)) is not None:
        return matrix
    if len(policies[0].initial_q) < len(task.interface.agents):
        raise UsageError("cross-play without a model needs a table for each agent")
    trial = Trial(episodes, horizon, config.seed)

    def score(policy: Policy) -> float:
        return sampled_scores(task, policy, [play_here(task, policy, trial)])["mean_return"]

    return np.array([[score(_mixed(first, rest)) for rest in policies] for first in policies])


def with_strangers(matrix: Floats) -> float:
    """The mean off the diagonal."""
    return float(matrix[~np.eye(len(matrix), dtype=bool)].mean())


def _exactly(task: Task, policies: Sequence[Policy], horizon: int) -> Floats | None:
    if (model := task.model) is None:
        return None
    found = [policy.joint_actions(model) for policy in policies]
    joints = [joint for joint in found if joint is not None]

    @cache
    def score(packed: bytes) -> float | None:
        return exact.policy_return(model, task.team_share, horizon, np.frombuffer(packed, np.int64))

    if not joints or score(joints[0].tobytes()) is None:
        return None
    others = model.joint_actions // model.action_counts[0]
    teams = [[first - first % others + rest % others for rest in joints] for first in joints]
    matrix = np.array([[score(team.tobytes()) for team in row] for row in teams], np.float64)
    return None if np.isnan(matrix).any() else matrix


def _mixed(first: Policy, rest: Policy) -> Policy:
    own, theirs = (policy.store.layout.owner_of(policy.rows.keys) == 0 for policy in (first, rest))
    pairs = zip(first.rows, rest.rows, strict=True)
    return replace(first, rows=Rows(*(np.concatenate([a[own], b[~theirs]]) for a, b in pairs)))
