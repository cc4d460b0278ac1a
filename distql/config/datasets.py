"""The `record` and `data` sections, and the options of `collect`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, PlainSerializer, ValidationInfo, model_validator

from distql.config.base import (
    Count,
    Seed,
    Settings,
    Share,
    base_folder,
    may_stand_alone,
    not_a_boolean,
)
from distql.formatting import without_credentials

ShardFormat = Literal["arrow", "parquet"]
LogColumn = Literal[
    "eps_id",
    "t",
    "agent_id",
    "obs",
    "actions",
    "rewards",
    "new_obs",
    "terminateds",
    "truncateds",
    "new_action_mask",
]


class RecordOptions(Settings):
    every: Count = 1
    """Keep each worker's first episode, and then one in this many."""
    format: ShardFormat = "arrow"
    """Of the shards. `arrow` is the faster to write, and `parquet` the smaller."""


def _location(value: Any, info: ValidationInfo) -> str:
    if not isinstance(value, str | os.PathLike) or not value:
        raise ValueError("expected a path")
    text = os.fspath(value)
    return text if "://" in text else str((base_folder(info) / Path(text).expanduser()).resolve())


#: A run's config is saved, shown in reports and passed around, so it keeps no secret.
_Location = Annotated[
    str, BeforeValidator(_location), PlainSerializer(without_credentials, when_used="json")
]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class DataOptions(Settings):
    paths: Annotated[
        list[_Location],
        Field(min_length=1, max_length=1000),
        BeforeValidator(_listed, json_schema_input_type=str | list[str]),
    ]
    """Each is a dataset's folder, an Arrow or Parquet file, or a folder of such files. Relative
    to the config."""
    columns: dict[LogColumn, str] = Field(default_factory=dict)
    """Your own names for the columns, as in `{obs: state}`."""
    checksum: Annotated[int, Field(ge=0), BeforeValidator(not_a_boolean)] | None = None
    """Of the steps that the paths hold. A run notes it, and refuses to go on from other data."""


RecordSettings: TypeAlias = bool | RecordOptions
DataSettings: TypeAlias = (
    Annotated[DataOptions, may_stand_alone("paths", DataOptions, str | list[str])] | None
)


class CollectSettings(Settings):
    steps: Count | None = None
    """How many steps to record, all workers together."""
    episodes: Count | None = None
    """How many episodes, instead of steps."""
    epsilon: Share | None = None
    """The share of random actions: by default 0 for a saved policy, and always 1 for a config."""
    seed: Seed | None = None
    """By default the config's. No seed repeats the episodes of training."""
    workers: Annotated[Count, Field(le=4096)] = 1
    """Copies of the environment."""
    snapshot: Count | None = None
    """A policy from along the way, counting from 1, instead of the last."""
    format: ShardFormat = "arrow"
    """Of the shards."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.steps is None) == (self.episodes is None):
            raise ValueError("give either `steps` or `episodes`")
        return self
