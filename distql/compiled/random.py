"""Random numbers for compiled code."""

import math
from enum import IntEnum
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from distql.compiled.parts import Part

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


class Purpose(IntEnum):
    """What a stream is for. One seed gives unrelated streams for different purposes."""

    TRAIN = 0
    EVALUATE = 1
    BASELINE = 2
    COLLECT = 3
    PROBE = 4
    MONITOR = 5


def derive_seeds(seed: int, purpose: Purpose, *place: int) -> list[int]:
    """Two seeds, for an environment and for its agents."""
    sequence = np.random.SeedSequence(seed, spawn_key=(purpose, *place))
    return sequence.generate_state(2, np.uint64).tolist()


class Random(Part):
    """SplitMix64 (Steele, Lea and Flood, 2014). One word of state, and a nanosecond a draw."""

    word: NDArray[np.uint64]

    carried = in_registers = ("word",)

    @classmethod
    def seeded(cls, seed: int) -> "Random":
        return cls(np.array([seed], np.uint64))

    def __getattr__(self, name: str) -> NoReturn:
        offered = "random(), uniform(low, high), below(n) and normal()"
        raise AttributeError(f"`rng` has no `{name}`; it has {offered}")

    def random(self) -> float:
        """Uniform on [0, 1)."""
        return float(self.bits()) * 2.0**-53

    def bits(self) -> int:
        """53 random bits."""
        self.word[0] = bits = np.add(self.word[0], _INCREMENT)
        bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MIX)
        bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MIX)
        return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)))

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def below(self, count: int) -> int:
        """Uniform on 0, ..., count - 1."""
        if count <= 1024:  # the same number, in a third of the time
            return (self.bits() * count) >> 53
        return int(self.random() * count)

    def normal(self) -> float:
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return radius * math.cos(2.0 * math.pi * self.random())
