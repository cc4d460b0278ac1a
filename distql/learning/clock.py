"""A worker's counts of steps and episodes, and its estimate of the whole run's."""

import numpy as np

from distql.arrays import Ints
from distql.compiled import Part

OWN, OFFSET = range(2)
STEPS, EPISODES = range(2)


class Clock(Part):
    """The run's count is the merged count at the round's start, plus workers × own count since."""

    counts: Ints  # [OWN or OFFSET, STEPS or EPISODES]
    workers: int

    carried = in_registers = ("counts",)

    @classmethod
    def start(cls, workers: int) -> "Clock":
        return cls(np.zeros((2, 2), np.int64), workers)

    def steps(self) -> int:
        return self.counts[OWN, STEPS]

    def episodes(self) -> int:
        """How many have ended."""
        return self.counts[OWN, EPISODES]

    def count_step(self) -> None:
        self.counts[OWN, STEPS] += 1

    def count_episode(self) -> None:
        self.counts[OWN, EPISODES] += 1

    def now(self, in_episodes: bool, per_worker: bool) -> int:
        unit = EPISODES if in_episodes else STEPS
        own = self.counts[OWN, unit]
        return own if per_worker else self.counts[OFFSET, unit] + self.workers * own

    def synchronise(self, steps: int, episodes: int) -> None:
        self.counts[OFFSET] = (steps, episodes) - self.workers * self.counts[OWN]
