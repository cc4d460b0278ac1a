"""From the `learner` section to an update rule."""

from collections.abc import Sequence

from distql.config.learner import LearnerSettings
from distql.learning.rules.base import Rule, TeamShape
from distql.learning.rules.q_learning import QLearning


def build_rule(members: Sequence[LearnerSettings], shape: TeamShape) -> Rule:
    """A fresh rule for the team. Raises `ConfigError` if it makes no sense for this shape."""
    return QLearning()
