"""Where planning applies, and the settings that go with it."""

from typing import Any

from distql.config.model import Config
from distql.config.training import TrainSettings
from distql.learning.rules.base import TeamShape

_LONGEST_AUTOMATIC_ROUND = 50_000
_LONGEST_ROUND = 10_000_000


def obstacle(config: Config, shape: TeamShape) -> str | None:
    """Why this run cannot plan, if it cannot."""
    if len(shape.action_counts) > 1:
        return "agents that learn apart have no one model to plan on; use `central_q`"
    if config.learner.members(shape.agents)[0].algorithm not in ("q_learning", "central_q"):
        return "the planner computes Q-learning's values; use `q_learning`"
    if shape.tilings > 1:
        return "under tile coding a step has no single next state; use a grid"
    if shape.offline:
        return "it explores by taking steps, which a dataset cannot"
    if longest_round(config.train) > _LONGEST_ROUND:
        return f"`train.sync_every` must be at most {_LONGEST_ROUND:,}"
    return None


def longest_round(train: TrainSettings) -> int:
    """A worker logs every step of a round, so there is a limit."""
    return _LONGEST_AUTOMATIC_ROUND if train.sync_every == "auto" else train.sync_every


def with_own_defaults(defaults: dict[str, Any]) -> dict[str, Any]:
    """The planner's hopes do the exploring, and far fewer steps are needed."""
    return defaults | {"learner": defaults.get("learner", {}) | {"epsilon": 0.01}}
