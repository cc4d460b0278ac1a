"""One joint to bring to a target angle and hold there, with a motor that answers late."""

from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field

from distql.arrays import Floats
from distql.compiled import Random
from distql.config.base import Settings, Whole
from distql.config.validation import validate
from distql.envs.tasks.adapter import DynamicsEnv
from distql.envs.tasks.control import clip
from distql.envs.tasks.dynamics import Dynamics

_ERROR, _SPIN, _QUEUE = range(3)
_SECONDS, _TORQUE, _FRICTION = 0.1, 4.0, 0.5
_REACH, _TOP_SPEED = 1.5, 3.0
_PICTURE_WIDTH = 41


class ArmSettings(Settings):
    delay: Annotated[Whole, Field(le=64)] = 3
    """Steps between choosing a torque and feeling it."""


class Arm(Dynamics):
    """The state is the angle from the target, its rate, and the torques on their way."""

    delay: int

    observation_space = Box(*np.outer([-1, 1], [_REACH, _TOP_SPEED]).astype(np.float32))
    action_space = Discrete(3)
    max_episode_steps = 100

    @property
    def state_size(self) -> int:  # type: ignore[override]
        return _QUEUE + self.delay + 1

    def reset(self, state: Floats, rng: Random) -> None:
        state[_ERROR], state[_SPIN] = rng.uniform(-1.0, 1.0), rng.uniform(-1.0, 1.0)

    def step(self, state: Floats, action: int, rng: Random) -> tuple[float, bool]:
        state[_QUEUE + self.delay] = (action - 1) * _TORQUE
        spin = state[_SPIN] + _SECONDS * (state[_QUEUE] - _FRICTION * state[_SPIN])
        for at in range(_QUEUE, _QUEUE + self.delay):
            state[at] = state[at + 1]
        spin = clip(spin, -_TOP_SPEED, _TOP_SPEED)
        state[_ERROR] = clip(state[_ERROR] + _SECONDS * spin, -_REACH, _REACH)
        state[_SPIN] = spin if abs(state[_ERROR]) < _REACH else 0.0
        return -abs(state[_ERROR]), False


class DelayedArm(DynamicsEnv):
    def __init__(self, render_mode: str | None = None, **kwargs: Any) -> None:
        super().__init__(Arm(validate(ArmSettings, kwargs, "env.kwargs").delay), render_mode)

    def defaults(self) -> dict[str, Any]:
        return {"encoder": {"bins": 15}, "learner": {"gamma": 0.95, "alpha": 0.1}}

    def picture(self) -> str:
        track = list("|".center(_PICTURE_WIDTH, "."))
        track[round((self.part.state[_ERROR] / _REACH + 1) * (_PICTURE_WIDTH // 2))] = "@"
        return "".join(track) + "\n"
