"""From the `encoder` section to an encoder."""

from collections.abc import Sequence

from distql.config.encoder import EncoderSettings
from distql.encoders.base import Encoder
from distql.encoders.whole import Whole
from distql.envs.spaces import Dimension
from distql.envs.task import Task
from distql.errors import ConfigError


def resolve_encoder(settings: EncoderSettings, task: Task) -> EncoderSettings:
    """Settings from which `build_encoder` needs nothing else: defaults filled in, fits done."""
    return settings


def build_encoder(
    settings: EncoderSettings, learners: Sequence[Sequence[Dimension]], action_counts: Sequence[int]
) -> Encoder:
    """A fresh encoder. `learners[agent][n]` describes column n of that learner's observation."""
    for dimension in (dimension for own in learners for dimension in own):
        if not dimension.whole:
            raise ConfigError("encoder", f"dimension {dimension.position} is continuous")
    return Whole.create(learners)
