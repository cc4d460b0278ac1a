"""Environments given in full as arrays of outcomes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.compiled import Random
from distql.envs.frame import Environment, Frame
from distql.envs.lottery import Lottery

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
        return Tabular(frame, np.zeros(1, np.uint32), *self._sampling_fields)

    @cached_property
    def _sampling_fields(self) -> tuple:
        starts = np.flatnonzero(self.start)
        return (
            np.array(self.action_counts, np.uint32),
            self.joint_actions,
            Lottery.of(np.array([0, len(starts)]), self.start[starts]),
            starts.astype(np.uint32),
            Lottery.of(self.first, self.probability),
            self.next_state.astype(np.uint32),
            self.reward,
            self.terminated,
            self.legal,
        )


class Tabular(Environment):
    """Samples a `Model`. Indices are unsigned, which spares Numba's test for negative ones."""

    state: np.ndarray
    action_counts: np.ndarray
    joint_actions: int
    start: Lottery
    start_states: np.ndarray
    outcome: Lottery
    next_state: np.ndarray
    reward: Floats
    terminated: Bools
    legal: Bools

    carried = ("state",)
    fixed_sizes = ("reward", "legal")
    in_registers = ("state", "action_counts")

    def reset(self, rng: Random) -> bool:
        self.enter(self.start_states[self.start.draw(0, rng)])
        return True

    def step(self, rng: Random) -> bool:
        frame = self.frame
        joint, joint_actions = frame.action[0], frame.actions
        for agent in range(1, frame.agents):
            joint = joint * self.action_counts[agent] + frame.action[agent]
            joint_actions = self.joint_actions
        drawn = self.outcome.draw(np.uint32(self.state[0] * joint_actions + joint), rng)
        for agent in range(frame.agents):
            frame.reward[agent] = self.reward[drawn, agent]
            frame.terminated[agent] = self.terminated[drawn]
        self.enter(self.next_state[drawn])
        return True

    def enter(self, state: int) -> None:
        frame = self.frame
        self.state[0] = state
        for agent in range(frame.agents):
            frame.obs[agent, 0] = state
            for action in range(frame.actions if frame.is_masked else 0):
                frame.mask[agent, action] = self.legal[state, agent, action]
