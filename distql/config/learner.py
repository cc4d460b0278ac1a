"""The `learner` section."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, field_validator

from distql.config.base import Number, Settings, Share
from distql.config.schedules import Scheduled, ScheduleSettings
from distql.config.training import TrainSettings
from distql.errors import ConfigError

#: Each built-in algorithm, with the line that `distql list` prints.
ALGORITHMS = {"q_learning": "Q-learning; in a game, each agent learns on its own"}


class LearnerSettings(Settings):
    algorithm: Literal["q_learning"] = "q_learning"
    """The update rule."""
    gamma: Share = 0.99
    """The discount."""
    alpha: Scheduled = Field(default_factory=lambda: ScheduleSettings(schedule="visits", power=0.6))
    """The step size. By default N^-0.6, where N counts visits to the state and action."""
    epsilon: Scheduled = Field(
        default_factory=lambda: ScheduleSettings(schedule="linear", end=0.05)
    )
    """The chance of a random action. By default it falls from 1 to 0.05 over half the budget."""
    initial_q: Number = 0.0
    """Where values start. A high one is optimistic."""
    tables: Literal["own", "shared"] = "own"
    """Whether each agent has its own table."""
    reward: Literal["own", "sum", "mean"] = "own"
    """What each agent learns from. A shared reward counts once in the sum."""

    @field_validator("alpha", "epsilon")
    @classmethod
    def _at_most_one(cls, schedule: ScheduleSettings) -> ScheduleSettings:
        if schedule.highest > 1:
            raise ValueError("must stay between 0 and 1")
        return schedule

    @property
    def central(self) -> bool:
        """Whether one learner picks the joint action."""
        return False

    def describe(self) -> str:
        return self.algorithm

    def resolved(self, train: TrainSettings) -> Self:
        """With every default spelt out, for a budget that is known."""
        changes = {}
        for key, value in self:
            if isinstance(value, ScheduleSettings):
                try:
                    changes[key] = value.resolved(train.unit, train.budget, train.workers)
                except ValueError as error:
                    raise ConfigError(f"learner.{key}", str(error)) from None
        return self.model_copy(update=changes)

    def members(self, agents: Sequence[str]) -> list["LearnerSettings"]:
        """Each learner's own settings."""
        return [self] * (1 if self.central else len(agents))
