"""The `env` section."""

from typing import Annotated, Any, Literal

from pydantic import Field

from distql.config.base import Count, Reference, Settings, may_stand_alone


class WrapperSettings(Settings):
    id: Reference
    """A class in `gymnasium.wrappers`, or a reference to your own."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """Its arguments, after the environment."""


Wrapper = Annotated[WrapperSettings, may_stand_alone("id", WrapperSettings)]


class EnvSettings(Settings):
    id: Reference
    """A registered id (`module:Id` imports the module first), a built-in, or a class or factory
    as `package.module:Name` or `file.py:Name`, relative to the config. From Python, a callable."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """The environment's arguments."""
    wrappers: list[Wrapper] = Field(default_factory=list)
    """Applied in order, innermost first."""
    max_episode_steps: Count | Literal[-1] | None = None
    """The time limit; -1 for none. By default, the environment's own."""
    compiled: bool | Literal["auto"] = "auto"
    """`auto` trains on a compiled equivalent where one is known, `true` insists on one, and
    `false` always calls the environment's own `step`."""
    action_levels: Annotated[Count, Field(ge=2)] | None = None
    """For a Box of actions: how many evenly spaced levels each dimension gets. 5 by default."""
    shared_reward: bool | None = None
    """Whether all agents get one and the same reward, which then counts once in scores."""
