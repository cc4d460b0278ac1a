"""The base of users' own encoders."""

import math
from typing import ClassVar

import numpy as np

from distql import references
from distql.arrays import Floats
from distql.config.encoder import EncoderSection, EncoderSettings
from distql.config.users_parts import users_class, with_fields
from distql.encoders.base import INVALID, Encoder
from distql.errors import ConfigError, UsageError

#: Encoders that the user has asked this process to run. A saved policy can name any code.
_trusted: set[str] = set()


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


def trust(settings: EncoderSettings) -> None:
    """Let saved policies in this process run the encoder that these settings name, if any."""
    if settings and settings.id is not None:
        _trusted.add(references.name_of(settings.id))


def require_trust(settings: EncoderSettings) -> None:
    if settings and settings.id is not None and references.name_of(settings.id) not in _trusted:
        needs = (
            f"this policy needs the encoder {settings.id!r:.300}, and opening a run runs no code"
        )
        raise UsageError(f"{needs}; if you trust it, use distql.load(folder, trust_code=True)")


def build_own(settings: EncoderSection, learners: int) -> OwnEncoder:
    trust(settings)
    radices = np.ones((learners, 1), np.int64)
    kind = users_class(settings.id, OwnEncoder, ["encode"], "encoder.id")
    encoder = with_fields(kind, settings.kwargs or {}, "encoder.kwargs", radices)
    states = getattr(encoder, "states", None)
    if not isinstance(states, int | np.integer) or not 0 < states < 2**62:
        raise ConfigError("encoder.id", f"the class must set `states` to a count, not {states!r}")
    radices[:] = states
    return encoder
