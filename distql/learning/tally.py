"""The learning curve, which the loop adds up in a fixed number of bins along the budget."""

import math

import numpy as np

from distql.arrays import Floats, Ints, Records, records
from distql.compiled import Part
from distql.envs.frame import Frame
from distql.learning.clock import Clock

#: Columns of the curve. Each agent's own return follows, then a count of each joint action.
(
    STEPS,
    RESIDUAL,  # Σ |temporal-difference error|, averaged over the team
    REWARDED,  # steps with any reward
    SAMPLES,
    ENTROPY,  # Σ over sampled choices
    EPISODES,
    LENGTH,
    RETURN,
    RETURN_SQUARED,
    CAPPED,  # episodes that the time limit ended
    AGENT_RETURNS,
) = range(11)

_MOST_JOINT_ACTIONS = 64
_SAMPLE_EVERY = 256


def joint_actions_counted(action_counts: list[int]) -> int:
    joint = math.prod(action_counts)
    return joint if len(action_counts) > 1 and joint <= _MOST_JOINT_ACTIONS else 0


class Tally(Part):
    """Follows the open episode, in terms of the environment's own agents."""

    curve: Floats  # [bin, column]
    episode: Records  # [1]
    returns: Floats  # [agent]
    reward_range: Floats  # [2]: the lowest and highest reward learned from, or 0
    action_counts: Ints
    team_share: float  # of the sum of rewards: 1/agents if all get the same one, else 1
    bins_per_count: float
    by_episodes: bool

    carried = ("curve", "episode", "returns", "reward_range")
    in_registers = ("episode", "returns", "reward_range", "action_counts")

    @classmethod
    def create(
        cls, action_counts: list[int], team_share: float, bins: int, budget: int, by_episodes: bool
    ) -> "Tally":
        agents = len(action_counts)
        return cls(
            np.zeros((bins, AGENT_RETURNS + agents + joint_actions_counted(action_counts))),
            records(1, t=np.int64, bin=np.uint32, is_open=np.bool_),
            np.zeros(agents),
            np.zeros(2),
            np.array(action_counts),
            team_share,
            bins / budget,
            by_episodes,
        )

    def stretch(self, factor: float) -> None:
        """Move the counts so far to their bins under a budget that is `factor` times the old."""
        if factor != 1:
            old, last = self.curve.copy(), len(self.curve) - 1
            self.curve[:] = 0.0
            np.add.at(self.curve, np.minimum(np.arange(last + 1) / factor, last).astype(int), old)
            self.episode[0].bin = min(int(self.episode[0].bin / factor), last)

    def begin_episode(self, frame: Frame) -> None:
        self.episode[0].t = 0
        self.episode[0].is_open = True
        for agent in range(frame.agents):
            self.returns[agent] = 0.0

    def is_sampling(self, clock: Clock) -> bool:
        """Whether to measure this step's entropy. If so, also moves on to the current bin."""
        if clock.steps() % _SAMPLE_EVERY:
            return False
        self.find_bin(clock)
        return True

    def find_bin(self, clock: Clock) -> None:
        position = int(clock.now(self.by_episodes, False) * self.bins_per_count)
        self.episode[0].bin = min(position, len(self.curve) - 1)

    def add(self, column: int, amount: float) -> None:
        self.curve[self.episode[0].bin, column] += amount

    def note_reward(self, reward: float) -> None:
        if reward < self.reward_range[0]:
            self.reward_range[0] = reward
        if reward > self.reward_range[1]:
            self.reward_range[1] = reward

    def add_entropy(self, frame: Frame, agent: int) -> None:
        self.add(SAMPLES, 1.0)
        for action in range(frame.actions):
            probability = frame.probs[agent, action]
            if probability > 0.0:
                self.add(ENTROPY, -probability * math.log(probability))

    def add_step(self, frame: Frame) -> None:
        self.episode[0].t += 1
        joint, rewarded = 0, False
        for agent in range(frame.agents):
            self.returns[agent] += frame.reward[agent]
            rewarded |= frame.reward[agent] != 0.0
            joint = joint * self.action_counts[agent] + max(frame.action[agent], 0)
        self.add(STEPS, 1.0)
        if rewarded:
            self.add(REWARDED, 1.0)
        if frame.agents > 1 and self.curve.shape[1] > AGENT_RETURNS + frame.agents:
            self.add(AGENT_RETURNS + frame.agents + joint, 1.0)

    def end_episode(self, frame: Frame, clock: Clock, capped: bool) -> None:
        self.find_bin(clock)
        total = 0.0
        for agent in range(frame.agents):
            total += self.returns[agent]
            self.add(AGENT_RETURNS + agent, self.returns[agent])
        total *= self.team_share
        self.add(EPISODES, 1.0)
        self.add(LENGTH, self.episode[0].t)
        self.add(RETURN, total)
        self.add(RETURN_SQUARED, total * total)
        self.add(CAPPED, capped)
        self.episode[0].is_open = False
