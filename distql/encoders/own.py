"""The base of users' own encoders."""

import math
from typing import Any, ClassVar

import numpy as np

from distql.arrays import Floats
from distql.encoders.base import INVALID, Encoder
from distql.envs.tasks.dynamics import load_part
from distql.errors import ConfigError


class OwnEncoder(Encoder):
    """Subclass this: set `states` and write `encode`. Annotated names are `encoder.kwargs`."""

    #: How many states there are. It may be a property.
    states: ClassVar[int]

    def encode(self, obs: Floats) -> int:
        """The state, from 0 to `states` - 1, of one flattened observation."""
        raise NotImplementedError

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        for column in range(obs.shape[1]):
            if math.isnan(obs[agent, column]):
                return INVALID
        return int(self.encode(obs[agent]))

    def digits(self) -> int:
        return 1


def build_own(reference: Any, kwargs: dict[str, Any], learners: int) -> OwnEncoder:
    radices = np.ones((learners, 1), np.int64)
    encoder = load_part(OwnEncoder, reference, kwargs, "encoder", radices)
    states = getattr(encoder, "states", None)
    if not isinstance(states, int | np.integer) or not 0 < states < 2**62:
        raise ConfigError("encoder.id", f"the class must set `states` to a count, not {states!r}")
    if type(encoder).encode is OwnEncoder.encode:
        raise ConfigError("encoder.id", "the class must have a method `encode(self, obs)`")
    radices[:] = states
    return encoder
