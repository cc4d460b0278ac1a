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
from distql.envs.masks import NO_LEGAL_ACTION, find_mask, mask_bytes
from distql.errors import DistqlError

_Function = ctypes.CFUNCTYPE(None)
_MOST_MASKS_REMEMBERED = 256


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
        self.saw_mask = False
        self._seed = seed
        self._writers = list(map(spaces.writer, interface.observation_spaces, self.frame.obs))
        masks = zip(self.frame.mask.view(np.uint8), interface.action_counts, strict=True)
        self._mask_cells: Any = [row[:count].data for row, count in masks if interface.has_masks]
        self._sound_masks: list[set[bytes]] = [set() for _ in self._mask_cells]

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
        if self._mask_cells:
            mask = find_mask(obs, info)
            # Checking every mask anew would add a few percent to a quick environment's step.
            legal = mask.tobytes() if type(mask) is np.ndarray else None
            if legal not in self._sound_masks[agent]:
                legal = self._checked_mask(agent, mask, ended)
            self._mask_cells[agent][:] = legal

    def _checked_mask(self, agent: int, mask: Any, ended: bool) -> bytes:
        actions, sound = len(self._mask_cells[agent]), self._sound_masks[agent]
        if mask is None:
            return b"\1" * actions
        self.saw_mask = True
        try:
            legal = mask_bytes(mask, actions)
        except ValueError as error:
            raise BadOutput(str(error)) from None
        if not (ended or 1 in legal):
            raise BadOutput(NO_LEGAL_ACTION)
        if 1 in legal and len(sound) < _MOST_MASKS_REMEMBERED:
            sound.add(legal)
        return legal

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
        if terminated and terminated != 1:
            raise BadOutput(f"`terminated` is {terminated!r:.200}, not true or false")
        self.show(0, obs, info, terminated or truncated)
