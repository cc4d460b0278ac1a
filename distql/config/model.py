"""The whole config."""

from typing import Any

from pydantic import Field, model_validator

from distql.config.base import Seed
from distql.config.datasets import DataSettings, RecordSettings
from distql.config.encoder import EncoderSettings
from distql.config.env import EnvSettings
from distql.config.learner import LearnerSettings
from distql.config.shaping import ShapingSettings
from distql.config.study import StudySettings
from distql.config.training import EvalSettings, TrainSettings


class Config(StudySettings):
    env: EnvSettings
    """What to learn."""
    encoder: EncoderSettings = None
    """How observations become states. Discrete observations need none."""
    shaping: ShapingSettings = None
    """A potential that shapes the reward that is learned from."""
    learner: LearnerSettings = Field(default_factory=lambda: LearnerSettings.model_validate({}))
    """How to learn."""
    data: DataSettings = None
    """Datasets to learn from, instead of the environment."""
    train: TrainSettings = Field(default_factory=TrainSettings)
    """For how long, and on how many workers."""
    eval: EvalSettings = Field(default_factory=EvalSettings)
    """How the policy is scored."""
    record: RecordSettings = False
    """Whether to write the training's trajectories."""
    tensorboard: bool = False
    """Whether to also write the learning curves for TensorBoard."""
    seed: Seed = 0
    """Fixes every random draw."""

    @model_validator(mode="before")
    @classmethod
    def _empty_sections(cls, given: Any) -> Any:
        """A heading with nothing under it, such as one whose keys are all commented out."""
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}

    def as_data(self) -> dict[str, Any]:
        """Plain values that read back as this config."""
        data = self.model_dump(mode="json", exclude_none=True, fallback=_plain)
        return {key: data[key] for key in sorted(data, key=StudySettings.model_fields.__contains__)}


def _plain(value: Any) -> Any:
    """For arguments that came from Python."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)
