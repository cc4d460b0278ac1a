"""Exact expected returns of a `Model`, by dynamic programming.

Returns are undiscounted, over at most `horizon` steps, which is what an evaluation samples.
"""

from collections.abc import Callable

import numpy as np

from distql.arrays import Floats, Ints
from distql.envs.tabular import Model

#: Backups of one outcome, about a second's worth. A larger task has no exact result.
_MOST_WORK = 2 * 10**8


def action_values(
    model: Model, team_share: float, gamma: float = 1.0
) -> Callable[[Floats], Floats]:
    """The backup from values [state] to values [state, joint action]."""
    first = model.first[:-1]
    reward = np.add.reduceat(model.probability * model.reward.sum(axis=1) * team_share, first)
    onward = gamma * model.probability * ~model.terminated

    def back_up(values: Floats) -> Floats:
        future = np.add.reduceat(onward * values[model.next_state], first)
        return (reward + future).reshape(model.states, -1)

    return back_up


def _start_value(
    model: Model, team_share: float, horizon: int, choose: Callable[[Floats], Floats]
) -> float | None:
    back_up, values = action_values(model, team_share), np.zeros(model.states)
    for step in range(horizon):
        if step * len(model.probability) > _MOST_WORK:
            return None
        previous, values = values, choose(back_up(values))
        if np.abs(values - previous).max() < 1e-13:
            break
    return float(model.start @ values)


def optimal_return(model: Model, team_share: float, horizon: int) -> float | None:
    """The most that any policy can expect, even one that knows the time left."""
    legal = model.legal_joint
    barred = np.where(legal | ~legal.any(axis=1, keepdims=True), 0.0, -np.inf)
    return _start_value(model, team_share, horizon, lambda q: (q + barred).max(axis=1))


def random_return(model: Model, team_share: float, horizon: int) -> float | None:
    legal = model.legal_joint
    chance = legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    return _start_value(model, team_share, horizon, lambda q: (q * chance).sum(axis=1))


def policy_return(model: Model, team_share: float, horizon: int, joint: Ints) -> float | None:
    """Of the policy that takes the joint action `joint[state]`."""
    states = np.arange(model.states)
    return _start_value(model, team_share, horizon, lambda q: q[states, joint])
