"""Exact expected returns of a `Model`, by dynamic programming.

Returns are undiscounted, over at most `horizon` steps, which is what an evaluation samples.
`solve` answers another question: which actions are best under a discount, with no time limit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.envs.tabular import Model

#: Backups of one outcome, about a second's worth. A larger task has no exact result.
_MOST_WORK = 2 * 10**8
#: What one sweep of a tiny model costs, counted in outcomes.
_WORK_PER_SWEEP = 2000
#: Relative to the largest value: when values have converged, and when two actions tie.
_CONVERGED, _TIED = 1e-14, 1e-9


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


def _barred(model: Model) -> Floats:
    """[state, joint action]: added to values, it rules out what is not legal."""
    legal = model.legal_joint
    return np.where(legal | ~legal.any(axis=1, keepdims=True), 0.0, -np.inf)


def optimal_return(model: Model, team_share: float, horizon: int) -> float | None:
    """The most that any policy can expect, even one that knows the time left."""
    barred = _barred(model)
    return _start_value(model, team_share, horizon, lambda q: (q + barred).max(axis=1))


def random_return(model: Model, team_share: float, horizon: int) -> float | None:
    legal = model.legal_joint
    chance = legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)
    return _start_value(model, team_share, horizon, lambda q: (q * chance).sum(axis=1))


def policy_return(model: Model, team_share: float, horizon: int, joint: Ints) -> float | None:
    """Of the policy that takes the joint action `joint[state]`."""
    states = np.arange(model.states)
    return _start_value(model, team_share, horizon, lambda q: q[states, joint])


class Solution(NamedTuple):
    best: Bools  # [state, joint action]
    #: [state]: with no discount, dawdling for ever ties with collecting a value that is waiting.
    must_end: Bools

    def mistakes(self, model: Model, joint: Ints) -> Bools:
        """[state]: where the policy that takes `joint[state]` falls short of the best."""
        chosen = taken(model, joint)
        wrong = ~self.best[chosen]
        if self.must_end.any():
            source, target, ends = _moves(model, chosen)
            exits = np.r_[np.flatnonzero(~self.must_end | wrong), source[ends]]
            stuck = np.ones(model.states, np.bool_)
            stuck[_search(model.states, exits, target[~ends], source[~ends])] = False
            wrong |= stuck
        return wrong


def solve(model: Model, team_share: float, gamma: float) -> Solution | None:
    """By value iteration. None if that takes too long, or if the values are unbounded."""
    back_up, barred = action_values(model, team_share, gamma), _barred(model)
    values, can_end = np.zeros(model.states), model.terminated.any()
    for _ in range(_MOST_WORK // (len(model.probability) + _WORK_PER_SWEEP)):
        q = back_up(values) + barred
        top = q.max(axis=1)
        change, scale = top - values, np.abs(top).max()
        # If play never ends, a change that all states share favours no action.
        if (np.abs(change).max() if can_end else np.ptp(change)) <= _CONVERGED * scale:
            waiting = (top > _TIED * scale) & (gamma == 1 and can_end)
            return Solution(q >= top[:, None] - _TIED * scale, waiting)
        values = top if can_end else values + change / 2  # half steps keep cycles from ringing
    return None


def taken(model: Model, joint: Ints) -> Bools:
    """[state, joint action], true at `joint[state]`."""
    return np.arange(model.joint_actions) == joint[:, None]


def reachable(model: Model, allowed: Bools) -> Ints:
    """The states where agents may have to act, nearest first, given `allowed[state, joint]`."""
    source, target, ends = _moves(model, allowed)
    return _search(model.states, np.flatnonzero(model.start), source[~ends], target[~ends])


def _moves(model: Model, allowed: Bools) -> tuple[Ints, Ints, Bools]:
    """For each outcome of an allowed pair: its state, its next state, and whether it ends."""
    pair = np.repeat(np.arange(allowed.size), np.diff(model.first))
    kept = allowed.ravel()[pair]
    return pair[kept] // model.joint_actions, model.next_state[kept], model.terminated[kept]


def _search(states: int, starts: Ints, source: Ints, target: Ints) -> Ints:
    """Breadth first."""
    order = np.argsort(source, kind="stable")
    first, onward = np.searchsorted(source[order], np.arange(states + 1)).tolist(), target[order]
    found = list(dict.fromkeys(starts.tolist()))
    seen, targets = set(found), onward.tolist()
    for state in found:
        for other in targets[first[state] : first[state + 1]]:
            if other not in seen:
                seen.add(other)
                found.append(other)
    return np.array(found, np.int64)


def may_never_end(model: Model) -> bool:
    """Whether the team can, from some state, keep an episode going for ever."""
    endless = np.ones(model.states, np.bool_)
    while True:
        goes_on = ~model.terminated & endless[model.next_state]
        always = np.logical_and.reduceat(goes_on, model.first[:-1]).reshape(model.states, -1)
        before = endless.sum()
        endless[:] = always.any(axis=1)
        if endless.sum() == before:
            return bool(endless.any())
