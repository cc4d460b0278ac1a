"""Single-agent environments written as two small compiled methods."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete, Space

from distql.arrays import Bools, Floats
from distql.compiled import Part, Random
from distql.config.users_parts import users_class, with_fields
from distql.envs import spaces
from distql.envs.frame import Environment, Frame
from distql.envs.inspection import is_outcome
from distql.envs.interface import Interface
from distql.errors import ConfigError


class Dynamics(Part):
    """Subclass this: set the spaces, and write `reset` and `step`.

    Annotated names are fields, which `env.kwargs` sets. Whatever changes belongs in `state`.
    """

    #: These four may be properties.
    observation_space: ClassVar[Space]
    action_space: ClassVar[Space]
    max_episode_steps: ClassVar[int | None] = None
    #: How many numbers `state` holds, if that is not as many as an observation.
    state_size: ClassVar[int | None] = None

    def reset(self, state: Floats, rng: Random) -> None:
        """Write an episode's first state over zeros."""
        raise NotImplementedError

    def step(self, state: Floats, action: Any, rng: Random) -> tuple[float, bool]:
        """Change the state. Returns the reward, and whether the episode has terminated."""
        raise NotImplementedError

    def observe(self, state: Floats, obs: Floats) -> None:
        """Write the flattened observation. By default it is the start of the state."""
        for column in range(len(obs)):
            obs[column] = state[column]


class Simulation(Environment):
    dynamics: Dynamics
    state: Floats
    actions: np.ndarray  # [action] if they are Discrete, or else [action, number]
    single: Bools  # [dimension], true if the space holds it as a float32
    mask_column: int  # where the observation's `action_mask` begins, if the frame is masked

    carried = ("state",)
    in_registers = ("state", "single")

    @classmethod
    def of(cls, dynamics: Dynamics, interface: Interface, frame: Frame) -> "Simulation":
        single, mask_column = np.zeros(frame.obs.shape[1], np.bool_), 0
        for leaf in spaces.leaves(interface.observation_spaces[0]):
            single[leaf.columns] = leaf.space.dtype == np.float32
            if leaf.path == (spaces.MASK_KEY,):
                mask_column = leaf.columns.start
        actions = np.array(interface.actions[0])
        if not isinstance(interface.action_spaces[0], Discrete):
            kind = np.float64 if actions.dtype.kind == "f" else np.int64
            actions = actions.reshape(len(actions), -1).astype(kind)
        state = np.zeros(dynamics.state_size or len(single))
        return cls(frame, dynamics, state, actions, single, mask_column)

    def reset(self, rng: Random) -> bool:
        for at in range(len(self.state)):
            self.state[at] = 0.0
        self.dynamics.reset(self.state, rng)
        return self.show()

    def step(self, rng: Random) -> bool:
        frame = self.frame
        reward, terminated = self.dynamics.step(self.state, self.actions[frame.action[0]], rng)
        frame.reward[0], frame.terminated[0] = reward, terminated
        return self.show() or frame.terminated[0]

    def show(self) -> bool:
        """Whether any action is legal."""
        frame, obs = self.frame, self.frame.obs
        self.dynamics.observe(self.state, obs[0])
        for column in range(len(self.single)):
            if self.single[column]:
                obs[0, column] = np.float32(obs[0, column])
        any_legal = not frame.is_masked
        for action in range(frame.actions if frame.is_masked else 0):
            frame.mask[0, action] = obs[0, self.mask_column + action] != 0
            any_legal |= frame.mask[0, action]
        return any_legal


def users_dynamics(reference: Any, kwargs: dict[str, Any]) -> Dynamics:
    kind = users_class(reference, Dynamics, ["reset", "step"], "env.id")
    dynamics = with_fields(kind, kwargs, "env.kwargs")
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(dynamics, name, None), Space):
            raise ConfigError("env.id", f"the class must set `{name}` to a Gymnasium space")
    return dynamics


def try_out(simulation: Simulation) -> None:
    """Take one step as plain Python, to catch the habits of Gymnasium's interface."""
    dynamics: Any = simulation.dynamics
    state, obs, rng = simulation.state, simulation.frame.obs[0], Random.seeded(0)
    if not _is_none_or(dynamics.reset(state, rng), state):
        raise ConfigError("env.id", "`reset` must write into `state`, and return nothing")
    if not _is_none_or(dynamics.observe(state, obs), obs):
        raise ConfigError("env.id", "`observe` must write into `obs`, and return nothing")
    simulation.show()
    stepped = dynamics.step(state, simulation.actions[simulation.frame.mask[0].argmax()], rng)
    if not (isinstance(stepped, tuple) and len(stepped) == 2 and is_outcome(*stepped)):
        raise ConfigError("env.id", f"`step` must return (reward, terminated), not {stepped!r:.60}")


def _is_none_or(returned: Any, filled: np.ndarray) -> bool:
    return returned is None or returned is filled
