"""From the `learner` section to an exploration policy."""

from collections.abc import Sequence

from distql.config.learner import LearnerSettings
from distql.learning.exploration.base import EpsilonGreedy, Exploration
from distql.learning.schedules import Schedule


def build_exploration(members: Sequence[LearnerSettings], frozen: bool = False) -> Exploration:
    """`frozen` asks for one that works on a saved policy, which has only visits and scores."""
    return EpsilonGreedy(Schedule.create([member.epsilon for member in members]))
