"""A window of the latest observations and actions, for tasks with noise or delay."""

from collections.abc import Sequence

import numpy as np

from distql.arrays import Floats, Ints
from distql.encoders.base import Encoder
from distql.envs.frame import NO_ACTION


class History(Encoder):
    """The digits of this observation, then of earlier ones, then earlier actions; newest first.

    Before an episode's start, its first observation stands in, and the action digit is 0.
    """

    inner: Encoder
    window: Ints  # [agent, tiling, digit]
    each: int  # digits in one observation, without the tiling
    first_action: int  # its place in the window

    carried = ("window",)

    @classmethod
    def around(
        cls, inner: Encoder, observations: int, actions: int, action_counts: Sequence[int]
    ) -> "History":
        each = inner.digits() - inner.tiled()
        earlier = np.tile(inner.radices[:, :each], observations - 1)
        acted = np.tile(np.array(action_counts)[:, None] + 1, actions)
        shape = len(action_counts), inner.tilings(), each * observations + actions
        radices = np.hstack([inner.radices, earlier, acted])
        return cls(radices, inner, np.zeros(shape, np.int64), each, each * observations)

    def remember(self, obs: Floats, agent: int, last_action: int) -> None:
        window, starting = self.window, last_action == NO_ACTION
        for tiling in range(self.inner.tilings()):
            for at in range(window.shape[2] - 1, self.first_action - 1, -1):
                newer = (
                    last_action + 1 if at == self.first_action else window[agent, tiling, at - 1]
                )
                window[agent, tiling, at] = 0 if starting else newer
            for position in range(self.each if self.first_action > self.each else 0):
                # An agent that has yet to join has no valid observation to remember.
                digit = self.inner.digit(obs, agent, tiling, position)
                digit = digit if 0 <= digit < self.radices[agent, position] else 0
                at = self.first_action - self.each + position
                while at > position:
                    newer = window[agent, tiling, at - self.each]
                    window[agent, tiling, at] = digit if starting else newer
                    at -= self.each
                window[agent, tiling, position] = digit

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        if position < self.inner.digits():
            return self.inner.digit(obs, agent, tiling, position)
        return self.window[agent, tiling, position - self.inner.digits() + self.each]

    def tiled(self) -> bool:
        return self.inner.tiled()

    def tilings(self) -> int:
        return self.inner.tilings()

    def has_memory(self) -> bool:
        return True
