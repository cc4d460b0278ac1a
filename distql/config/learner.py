"""The `learner` section."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from distql.config.agent import AgentSettings
from distql.config.agent_defaults import check, chosen, completed, inheriting, timed
from distql.config.training import TrainSettings
from distql.errors import ConfigError, suggestion


class LearnerSettings(AgentSettings):
    tables: Literal["own", "shared"] = "own"
    """Whether each agent has its own table."""
    agents: dict[str, AgentSettings] = Field(default_factory=dict)
    """For each agent that differs, by name, the keys that do."""

    @model_validator(mode="after")
    def _check_team(self) -> Self:
        check(self, "learner")
        for name, overrides in self.agents.items():
            agent, place = inheriting(overrides, self), f"learner.agents.{name}"
            if self.central:
                raise ConfigError(place, "central_q is one learner, with one set of settings")
            for one, other in (agent, self), (self, agent):
                if one.traits.whole_team and one.algorithm != other.algorithm:
                    problem = f"{one.name} is for a whole team, and cannot mix with {other.name}"
                    raise ConfigError(f"{place}.algorithm", problem)
            check(agent, place)
        return self

    @property
    def central(self) -> bool:
        """Whether one learner picks the joint action."""
        return self.algorithm == "central_q"

    def describe(self) -> str:
        others = {name: inheriting(own, self).name for name, own in self.agents.items()}
        differing = [f"{agent}: {name}" for agent, name in others.items() if name != self.name]
        return f"{self.name} ({', '.join(differing)})" if differing else self.name

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """With every key in use chosen. `defaults` are the task's suggestions."""
        suggested = chosen(AgentSettings.model_validate(defaults))
        agents = {
            name: completed(inheriting(own, self), suggested) for name, own in self.agents.items()
        }
        team = {"tables": self.tables} | ({"agents": agents} if agents else {})
        return completed(self, suggested).model_copy(update=team)

    def resolved(self, train: TrainSettings) -> Self:
        """With every default spelt out, for a budget that is known."""
        team = timed(self.with_defaults({}), train, "learner")
        agents = {n: timed(own, train, f"learner.agents.{n}") for n, own in team.agents.items()}
        return team.model_copy(update={"agents": agents}) if agents else team

    def members(self, agents: Sequence[str]) -> list[AgentSettings]:
        """Each learner's own settings, once these are resolved."""
        for name in self.agents.keys() - set(agents):
            hint = suggestion(name, agents) or f"; the agents are {', '.join(agents):.200}"
            raise ConfigError(f"learner.agents.{name}", f"no such agent{hint}")
        return [self] if self.central else [self.agents.get(name, self) for name in agents]
