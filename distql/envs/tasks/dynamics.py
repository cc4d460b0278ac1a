"""Single-agent environments written as two small compiled methods."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Discrete, Space

from distql.arrays import Bools, Floats
from distql.compiled import Part, Random
from distql.config.users_parts import users_class, with_fields
from distql.envs import spaces
from distql.envs.frame import Environment, Frame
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

    carried = ("state",)
    in_registers = ("state", "single")

    @classmethod
    def of(cls, dynamics: Dynamics, interface: Interface, frame: Frame) -> "Simulation":
        single = np.zeros(frame.obs.shape[1], np.bool_)
        for leaf in spaces.leaves(interface.observation_spaces[0]):
            single[leaf.columns] = leaf.space.dtype == np.float32
        actions = np.array(interface.actions[0])
        if not isinstance(interface.action_spaces[0], Discrete):
            kind = np.float64 if actions.dtype.kind == "f" else np.int64
            actions = actions.reshape(len(actions), -1).astype(kind)
        return cls(frame, dynamics, np.zeros(dynamics.state_size or len(single)), actions, single)

    def reset(self, rng: Random) -> bool:
        for at in range(len(self.state)):
            self.state[at] = 0.0
        self.dynamics.reset(self.state, rng)
        self.show()
        return True

    def step(self, rng: Random) -> bool:
        frame = self.frame
        reward, terminated = self.dynamics.step(self.state, self.actions[frame.action[0]], rng)
        frame.reward[0], frame.terminated[0] = reward, terminated
        self.show()
        return True

    def show(self) -> None:
        obs = self.frame.obs
        self.dynamics.observe(self.state, obs[0])
        for column in range(len(self.single)):
            if self.single[column]:
                obs[0, column] = np.float32(obs[0, column])


def users_dynamics(reference: Any, kwargs: dict[str, Any]) -> Dynamics:
    kind = users_class(reference, Dynamics, ["reset", "step"], "env.id")
    dynamics = with_fields(kind, kwargs, "env.kwargs")
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(dynamics, name, None), Space):
            raise ConfigError("env.id", f"the class must set `{name}` to a Gymnasium space")
    return dynamics
