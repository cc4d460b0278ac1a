"""A task: an environment, and everything that distql knows about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from distql.config.env import EnvSettings
from distql.envs.bridge import Bridge, GymnasiumBridge
from distql.envs.frame import Environment, Frame
from distql.envs.interface import Interface
from distql.envs.tabular import Model


class Grid(NamedTuple):
    """How to draw a task whose states are the cells of a map, numbered by rows."""

    rows: list[str]  # S start, G goal, X trap, # wall, anything else floor
    arrows: str  # one for each action


@dataclass(frozen=True)
class Task:
    """It is pickled to reach the workers, so its callables are no closures over an open env."""

    settings: EnvSettings  # resolved: they give this same task again
    interface: Interface
    make: Callable[[], Any]  # a fresh Gymnasium or PettingZoo environment
    time_limit: int | None
    bridge: type[Bridge] = GymnasiumBridge
    compiled: Callable[[Frame], Environment] | None = None
    is_own_step: bool = False  # `compiled` is what `make` runs, so it may give the final score
    model: Model | None = None  # for exact results, also when `compiled` is not used
    why_python: str = ""  # why `compiled` is None
    shared_reward: bool = False
    threshold: float | None = None  # the score that counts as solved
    grid: Grid | None = None
    drawn_from_seed: bool = False  # another seed gives another task
    #: Better defaults than the general ones, in the config's own form.
    defaults: dict[str, Any] = field(default_factory=dict)

    @property
    def team_share(self) -> float:
        """The team's reward as a share of the sum of the agents'."""
        return 1 / len(self.interface.agents) if self.shared_reward else 1.0


class BuiltIn(NamedTuple):
    """A task that comes with distql."""

    description: str
    open: Callable[[EnvSettings, int], Task]  # from settings without wrappers, and the seed


class NotEquivalent(Exception):
    """Says why a known environment's compiled form does not apply to this instance."""


#: Given the task of a known class and the bare environment, adds its compiled form.
Substitute = Callable[[Task, Any], Task]
