"""Environments given in full as arrays of outcomes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from distql.arrays import Bools, Floats, Ints, Records, records
from distql.compiled import Random
from distql.envs.frame import Environment, Frame

#: Probability, next state, each agent's reward, terminated.
Outcome = tuple[float, int, Sequence[float], bool]


@dataclass(frozen=True, eq=False)
class Model:
    """Every outcome of every pair of state and joint action. Agents observe the state's number.

    Joint actions are numbered with the first agent's action as the most significant digit, and
    pair `state * joint_actions + joint` owns outcomes `first[pair]` to `first[pair + 1] - 1`.
    Every pair has at least one, even if it is not legal.
    """

    action_counts: tuple[int, ...]
    start: Floats  # [state]
    legal: Bools  # [state, agent, action]
    first: Ints  # [pair + 1]
    probability: Floats  # [outcome]
    next_state: Ints  # [outcome]
    reward: Floats  # [outcome, agent]
    terminated: Bools  # [outcome]

    @classmethod
    def from_outcomes(
        cls,
        action_counts: tuple[int, ...],
        start: Floats,
        pairs: Iterable[Sequence[Outcome]],
        legal: Bools | None = None,
    ) -> "Model":
        possible = [[outcome for outcome in pair if outcome[0] > 0] for pair in pairs]
        flat = (outcome for pair in possible for outcome in pair)
        probability, next_state, reward, terminated = zip(*flat, strict=True)
        if legal is None:
            exists = np.arange(max(action_counts)) < np.array(action_counts)[:, None]
            legal = np.tile(exists, (len(start), 1, 1))
        return cls(
            action_counts,
            np.asarray(start, np.float64),
            np.ascontiguousarray(legal, np.bool_),
            np.cumsum([0, *map(len, possible)]),
            np.array(probability, np.float64),
            np.array(next_state, np.int64),
            np.array(reward, np.float64),
            np.array(terminated, np.bool_),
        )

    @property
    def states(self) -> int:
        return len(self.start)

    @property
    def joint_actions(self) -> int:
        return (len(self.first) - 1) // self.states

    @cached_property
    def legal_joint(self) -> Bools:
        """[state, joint action]"""
        legal = np.ones((self.states, 1), np.bool_)
        for agent, count in enumerate(self.action_counts):
            legal = legal[:, :, None] & self.legal[:, agent, None, :count]
            legal = legal.reshape(self.states, -1)
        return legal

    def environment(self, frame: Frame) -> "Tabular":
        return Tabular(frame, np.zeros(1, np.uint32), *self._sampling_arrays)

    @cached_property
    def _sampling_arrays(self) -> tuple:
        """The start states follow the last pair's outcomes, as if they were one more pair's."""
        starts = np.flatnonzero(self.start)
        first = np.r_[self.first, self.first[-1] + len(starts)]
        outcomes = _lottery(first, np.r_[self.probability, self.start[starts]])
        outcomes.next_state = np.r_[self.next_state, starts]
        outcomes.terminated[: self.first[-1]] = self.terminated
        return (
            np.array(self.action_counts, np.uint32),
            self.joint_actions,
            first.astype(np.uint32),
            outcomes,
            self.reward,
            self.legal,
            bool((self.legal != self.legal[0]).any()),
        )


def _lottery(first: Ints, probability: Floats) -> Records:
    """Outcomes laid out for Chen and Asau's indexed search, whose first guess is mostly right.

    A draw u among a pair's n outcomes starts at `guess[first + floor(u·n)]`, and moves on while
    `cumulative` ≤ u.
    """
    counts = np.diff(first)
    pair = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(pair)) - first[pair]
    running = np.cumsum(probability, dtype=np.longdouble)
    cumulative = (running - np.r_[0, running][first[pair]]).astype(np.float64)
    cumulative[first[1:] - 1] = 1.0
    last_bucket = np.ceil(cumulative * counts[pair] - 1e-9).astype(np.int64) - 1
    outcomes = records(
        len(pair), cumulative=np.float64, guess=np.uint32, next_state=np.uint32, terminated=np.bool_
    )
    outcomes.cumulative = cumulative
    outcomes.guess = np.searchsorted(first[pair] + np.maximum(last_bucket, 0), first[pair] + rank)
    return outcomes


class Tabular(Environment):
    """Samples a `Model`. Indices are unsigned, which spares Numba's test for negative ones."""

    state: np.ndarray
    action_counts: np.ndarray
    joint_actions: int
    first: np.ndarray
    outcomes: Records
    rewards: Floats
    legal: Bools
    masks_vary: bool

    carried = ("state",)

    def reset(self, rng: Random) -> bool:
        self.enter(self.outcomes[self.draw(len(self.first) - 2, rng)].next_state, True)
        return True

    def step(self, rng: Random) -> bool:
        frame = self.frame
        joint = frame.action[0]
        for agent in range(1, frame.agents):
            joint = joint * self.action_counts[agent] + frame.action[agent]
        drawn = self.draw(np.uint32(self.state[0] * self.joint_actions + joint), rng)
        outcome = self.outcomes[drawn]
        next_state, terminated = outcome.next_state, outcome.terminated
        for agent in range(frame.agents):
            frame.reward[agent] = self.rewards[drawn, agent]
            frame.terminated[agent] = terminated
        self.enter(next_state, self.masks_vary)
        return True

    def draw(self, pair: Any, rng: Random) -> Any:
        drawn = self.first[pair]
        count = np.int64(self.first[pair + 1]) - drawn
        if count > 1:
            u = rng.random()
            drawn = self.outcomes[np.uint32(drawn + int(u * count))].guess
            while self.outcomes[drawn].cumulative <= u:
                drawn = np.uint32(drawn + 1)
        return drawn

    def enter(self, state: int, with_mask: bool) -> None:
        frame = self.frame
        self.state[0] = state
        for agent in range(frame.agents):
            if with_mask:
                for action in range(frame.actions):
                    frame.mask[agent, action] = self.legal[state, agent, action]
            frame.obs[agent, 0] = state
