"""Drawing from many discrete distributions, by Chen and Asau's indexed search."""

from typing import Any

import numpy as np

from distql.arrays import Floats, Ints
from distql.compiled import Part, Random


class Lottery(Part):
    """Distribution d owns the outcomes `first[d]` to `first[d + 1] - 1`.

    A draw u starts at the guess for its bucket of [0, 1), which is mostly right, and moves on
    while `cumulative` ≤ u. Indices are unsigned, which spares Numba's test for negative ones.
    """

    first: np.ndarray
    cumulative: Floats  # [outcome]
    guesses: np.ndarray  # [distribution, bucket]
    is_certain: bool  # every distribution has one outcome

    fixed_sizes = ("is_certain",)

    @classmethod
    def of(cls, first: Ints, probability: Floats) -> "Lottery":
        count = len(first) - 1
        owner = np.repeat(np.arange(count), np.diff(first))
        running = np.cumsum(probability, dtype=np.longdouble)
        cumulative = (running - np.r_[0, running][first[owner]]).astype(np.float64)
        cumulative[first[1:] - 1] = 1.0
        buckets = -(-len(probability) // count)
        last_bucket = np.maximum(np.ceil(cumulative * buckets - 1e-9).astype(np.int64) - 1, 0)
        found = np.searchsorted(owner * buckets + last_bucket, np.arange(count * buckets))
        guesses = found.astype(np.uint32).reshape(count, buckets)
        return cls(first.astype(np.uint32), cumulative, guesses, buckets == 1)

    def draw(self, distribution: Any, rng: Random) -> Any:
        """A sole outcome takes no random number."""
        if self.is_certain:
            return np.uint32(distribution)
        drawn = self.first[distribution]
        if self.first[distribution + 1] > drawn + 1:
            u = rng.random()
            drawn = self.guesses[distribution, np.uint32(u * self.guesses.shape[1])]
            while self.cumulative[drawn] <= u:
                drawn = np.uint32(drawn + 1)
        return drawn
