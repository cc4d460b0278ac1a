"""What a policy must know of its environment: the agents, and what each sees and can do."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces as gym_spaces
from gymnasium.spaces import Space

from distql.envs import spaces
from distql.envs.frame import Frame
from distql.errors import ConfigError

#: The name of an agent that plays alone.
LONE_AGENT = "agent_0"
MOST_ACTIONS = 100_000
DEFAULT_ACTION_LEVELS = 5


def check_action_count(count: int, key: str, what: str = "actions") -> None:
    if count > MOST_ACTIONS:
        raise ConfigError(
            key, f"{count:,} {what} are too many for a table ({MOST_ACTIONS:,} at most)"
        )


def enumerate_actions(space: Any, levels: int) -> list[Any]:
    """Every action as the environment takes it. The table numbers them in this order."""
    if isinstance(space, gym_spaces.Dict | gym_spaces.Tuple):
        raise ConfigError("env.id", f"one agent's actions cannot be a {type(space).__name__}")
    axes: list[Any] = []
    for _, _, low, high, whole in spaces.dimensions(space):
        if not abs(low) + abs(high) < 1e30:
            raise ConfigError("env.id", f"the actions {space} are unbounded; wrap them in bounds")
        axes.append(range(int(low), int(high) + 1) if whole else np.linspace(low, high, levels))
    check_action_count(math.prod(map(len, axes)), "env.id")
    if isinstance(space, gym_spaces.Discrete):
        return list(axes[0])
    return [np.array(a, space.dtype).reshape(space.shape) for a in itertools.product(*axes)]


@dataclass(frozen=True)
class Interface:
    agents: tuple[str, ...]
    observation_spaces: tuple[Space, ...]
    action_spaces: tuple[Space, ...]
    action_levels: int = DEFAULT_ACTION_LEVELS
    has_masks: bool = False
    whole_floats: bool = False  # observations are typed as floats, but hold whole numbers
    common_view: bool = False  # every agent observes the same thing

    @cached_property
    def actions(self) -> list[list[Any]]:
        return [enumerate_actions(space, self.action_levels) for space in self.action_spaces]

    @cached_property
    def action_counts(self) -> list[int]:
        return [len(actions) for actions in self.actions]

    @cached_property
    def dimensions(self) -> list[list[spaces.Dimension]]:
        return [spaces.dimensions(space, self.whole_floats) for space in self.observation_spaces]

    @cached_property
    def holds_integers(self) -> bool:
        return all(map(spaces.holds_integers, self.observation_spaces))

    @property
    def obs_dtype(self) -> type:
        return np.int64 if self.holds_integers else np.float64

    def frame(self) -> Frame:
        width = max(map(len, self.dimensions))
        return Frame.allocate(self.action_counts, width, self.obs_dtype, self.has_masks)

    def as_data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
            "observation_spaces": list(map(spaces.describe, self.observation_spaces)),
            "action_spaces": list(map(spaces.describe, self.action_spaces)),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Interface":
        fields: dict[str, Any] = data | {"agents": tuple(data["agents"])}
        for name in ("observation_spaces", "action_spaces"):
            fields[name] = tuple(map(spaces.rebuild, data[name]))
        return cls(**fields)
