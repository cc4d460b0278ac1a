"""Python environments in the compiled loop, which calls them back through ctypes.

ctypes swallows exceptions. So a callback keeps its exception for the caller to raise, and
reports success last of all, in a cell that the loop clears before each call.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from distql.arrays import Bools
from distql.compiled import Random
from distql.envs import spaces
from distql.envs.frame import Environment, Frame
from distql.envs.interface import Interface
from distql.errors import DistqlError

_Function = ctypes.CFUNCTYPE(None)
_AS_TRUTH = bytes([0] + [1] * 255)


class Callback(Environment):
    call_reset: Any
    call_step: Any
    succeeded: Bools  # [1]

    shares_with_python = True

    def reset(self, rng: Random) -> bool:
        self.succeeded[0] = False
        self.call_reset()
        return self.succeeded[0]

    def step(self, rng: Random) -> bool:
        self.succeeded[0] = False
        self.call_step()
        return self.succeeded[0]


class BadOutput(DistqlError):
    """The environment returned something that its spaces rule out. A retry would not help."""


class Bridge:
    """Moves one kind of Python environment's inputs and outputs through a frame."""

    def __init__(self, env: Any, interface: Interface, seed: int | None) -> None:
        self.env, self.interface = env, interface
        self.frame: Frame = interface.frame()
        self.error: BaseException | None = None
        self._seed = seed
        self._writers = list(map(spaces.writer, interface.observation_spaces, self.frame.obs))
        masks = zip(self.frame.mask.view(np.uint8), interface.action_counts, strict=True)
        self._mask_cells: Any = [row[:count].data for row, count in masks]

    def reset(self, seed: int | None) -> None:
        """As `Environment.reset`."""
        raise NotImplementedError

    def step(self) -> None:
        """As `Environment.step`."""
        raise NotImplementedError

    def close(self) -> None:
        getattr(self.env, "close", lambda: None)()

    def show(self, agent: int, obs: Any, info: Any, ended: bool) -> None:
        """Write an agent's observation, and its mask if the environment has masks."""
        try:
            self._writers[agent](obs)
        except (TypeError, ValueError, LookupError, OverflowError):
            space = self.interface.observation_spaces[agent]
            raise BadOutput(f"the observation {obs!r:.200} does not fit {space}") from None
        if self.interface.has_masks:
            self._show_mask(agent, find_mask(obs, info), ended)

    def _show_mask(self, agent: int, mask: Any, ended: bool) -> None:
        """As bytes, because NumPy would take a tenth of a quick environment's step."""
        cells = self._mask_cells[agent]
        if type(mask) is not np.ndarray or mask.itemsize != 1:
            mask = np.ones(len(cells), np.bool_) if mask is None else np.asarray(mask, np.bool_)
        legal = mask.tobytes().translate(_AS_TRUTH)
        if len(legal) != len(cells):
            raise BadOutput(f"the action mask {mask!r:.200} does not have {len(cells)} entries")
        if not (ended or 1 in legal):
            raise BadOutput("the action mask allows no action, yet the episode goes on")
        cells[:] = legal

    def environment(self) -> Callback:
        succeeded = np.zeros(1, np.bool_)
        cell: Any = succeeded.data

        def guarded(action: Callable[[], None]) -> Any:
            def call() -> None:
                try:
                    action()
                    cell[0] = True
                except BaseException as error:
                    self.error = error

            return _Function(call)

        return Callback(self.frame, guarded(self._reset_once_seeded), guarded(self.step), succeeded)

    def _reset_once_seeded(self) -> None:
        seed, self._seed = self._seed, None
        self.reset(seed)


def find_mask(obs: Any, info: Any) -> Any:
    if isinstance(obs, dict) and spaces.MASK_KEY in obs:
        return obs[spaces.MASK_KEY]
    return info.get(spaces.MASK_KEY) if isinstance(info, dict) else None


class GymnasiumBridge(Bridge):
    def __init__(self, env: Any, interface: Interface, seed: int | None) -> None:
        super().__init__(env, interface, seed)
        frame = self.frame
        self._actions = interface.actions[0]
        self._copies_actions = isinstance(self._actions[0], np.ndarray)
        # Memory views set one item several times faster than arrays do.
        self._cells: Any = [a.data for a in (frame.action, frame.reward)]
        self._cells += [a.data for a in (frame.terminated, frame.truncated)]

    def reset(self, seed: int | None) -> None:
        obs, info = self.env.reset(seed=seed)
        self.show(0, obs, info, False)

    def step(self) -> None:
        chosen, rewards, terminateds, truncateds = self._cells
        action = self._actions[chosen[0]]
        obs, reward, terminated, truncated, info = self.env.step(
            action.copy() if self._copies_actions else action
        )
        try:
            rewards[0] = reward
        except TypeError:
            raise BadOutput(f"the reward {reward!r:.200} is not a number") from None
        terminateds[0], truncateds[0] = terminated, truncated
        self.show(0, obs, info, terminated or truncated)
