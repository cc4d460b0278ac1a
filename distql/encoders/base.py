"""The interface of encoders, which turn an observation into the digits that name a state."""

from distql.arrays import Floats, Ints
from distql.compiled import Part

#: The digit of an observation that has no state, such as NaN.
INVALID = -1


class Encoder(Part):
    """Digit `position` of an agent's state lies in 0, ..., `radices[agent, position]` - 1."""

    radices: Ints

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        """One digit for the observation `obs[agent]`."""
        raise NotImplementedError

    def digits(self) -> int:
        return self.radices.shape[1]

    def tiled(self) -> bool:
        """Whether a state is several rows, one for each tiling, whose mean is its value."""
        return False

    def tilings(self) -> int:
        return 1

    def remember(self, obs: Floats, agent: int, last_action: int) -> None:
        """See each observation once, before it is encoded. An episode's first follows action -1."""

    def has_memory(self) -> bool:
        return False
