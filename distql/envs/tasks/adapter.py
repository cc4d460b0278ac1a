"""Compiled environments behind Gymnasium's interface. Their methods run as plain Python."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from distql.compiled import Random
from distql.envs.frame import Environment, Frame
from distql.envs.interface import LONE_AGENT, Interface
from distql.envs.spaces import MASK_KEY
from distql.envs.task import Task
from distql.envs.tasks.dynamics import Dynamics, Simulation
from distql.errors import ConfigError


class CompiledEnv(gymnasium.Env):
    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    has_masks = False
    #: The time limit that distql applies unless the config gives another.
    max_episode_steps: int | None = None

    def __init__(
        self, observation_space: spaces.Space, action_space: spaces.Space, render_mode: str | None
    ) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.render_mode = render_mode
        self._rng = Random.seeded(0)

    def builder(self, interface: Interface) -> Callable[[Frame], Environment]:
        """What `Task.compiled` holds."""
        raise NotImplementedError

    def defaults(self) -> dict[str, Any]:
        """What `Task.defaults` holds."""
        return {}

    def compiled_task(self, task: Task) -> Task:
        return replace(task, compiled=self.builder(task.interface), is_own_step=True)

    def picture(self) -> str:
        return f"{self._observation()}\n"

    @cached_property
    def part(self) -> Any:
        own = (LONE_AGENT,), (self.observation_space,), (self.action_space,)
        # `step` takes any action as it is, so it needs no fine grid of them.
        interface = Interface(*own, action_levels=2, has_masks=self.has_masks)
        return self.builder(interface)(interface.frame())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._rng = Random.seeded(int(self.np_random.integers(2**63)))
        self.part.reset(self._rng)
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        frame, space = self.part.frame, self.action_space
        if not isinstance(space, spaces.Discrete):
            self.part.actions[0] = np.ravel(action)  # any value, not only one of the levels
        elif space.contains(action):
            frame.action[0] = action - space.start
        else:
            raise ValueError(f"the action {action!r} is not in {space}")
        self.part.step(self._rng)
        reward, terminated = float(frame.reward[0]), bool(frame.terminated[0])
        return self._observation(), reward, terminated, False, self._info()

    def render(self) -> Any:
        return self.picture() if self.render_mode == "ansi" else None

    def _observation(self) -> Any:
        return _unflatten(self.observation_space, iter(self.part.frame.obs[0].tolist()))

    def _info(self) -> dict[str, Any]:
        return {MASK_KEY: self.part.frame.mask[0].astype(np.int8)} if self.has_masks else {}


class DynamicsEnv(CompiledEnv):
    """Any `Dynamics` as a Gymnasium environment."""

    def __init__(self, dynamics: Dynamics, render_mode: str | None = None) -> None:
        super().__init__(dynamics.observation_space, dynamics.action_space, render_mode)
        self.dynamics, self.max_episode_steps = dynamics, dynamics.max_episode_steps
        seen, done = self.observation_space, self.action_space
        if isinstance(seen, spaces.Dict) and MASK_KEY in seen.keys():  # noqa: SIM118
            self.has_masks = True
            if not (isinstance(done, spaces.Discrete) and seen[MASK_KEY].shape == (done.n,)):
                raise ConfigError("env.id", f"`{MASK_KEY}` needs an entry for each Discrete action")

    def builder(self, interface: Interface) -> Callable[[Frame], Environment]:
        return partial(Simulation.of, self.dynamics, interface)


def _unflatten(space: Any, numbers: Iterator[float]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _unflatten(child, numbers) for key, child in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_unflatten(child, numbers) for child in space)
    if isinstance(space, spaces.Discrete):
        return int(next(numbers))
    return np.fromiter(numbers, space.dtype, int(np.prod(space.shape))).reshape(space.shape)
