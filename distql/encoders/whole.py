"""Observations made of whole numbers, each of which is a digit as it stands."""

from collections.abc import Sequence

import numpy as np

from distql.arrays import Floats, Ints
from distql.encoders.base import INVALID, Encoder
from distql.envs.spaces import Dimension

#: Where an unbounded dimension is taken to end. Floats skip whole numbers beyond it.
LARGEST = 2**53


class Whole(Encoder):
    lows: Ints  # [agent, position]
    width: int

    fixed_sizes = ("width",)
    in_registers = ("radices", "lows")

    @classmethod
    def create(cls, learners: Sequence[Sequence[Dimension]]) -> "Whole":
        """A shorter observation is padded with zeros, which are digits with a single value."""
        width = max(map(len, learners))
        radices = np.ones((len(learners), width), np.int64)
        lows = np.zeros_like(radices)
        for agent, dimensions in enumerate(learners):
            for position, dimension in enumerate(dimensions):
                low, high = int(max(dimension.low, -LARGEST)), int(min(dimension.high, LARGEST))
                radices[agent, position], lows[agent, position] = high - low + 1, low
        return cls(radices, lows, width)

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        value = obs[agent, position]
        if not (abs(value) <= LARGEST and value == int(value)):
            return INVALID
        return int(value) - self.lows[agent, position]

    def digits(self) -> int:
        return self.width
