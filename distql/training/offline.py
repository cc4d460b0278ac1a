"""Learning from datasets instead of an environment."""

from distql.config.model import Config
from distql.envs.task import Task


def training_task(task: Task, config: Config) -> Task:
    """What the workers train on: the task itself, or a replay of the config's datasets."""
    return task
