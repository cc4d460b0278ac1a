"""The `record` and `data` sections."""

from typing import Literal, TypeAlias

from distql.config.base import Count, Settings


class RecordOptions(Settings):
    every: Count = 1
    """Keep each worker's first episode, and then one in this many."""
    format: Literal["arrow", "parquet"] = "arrow"
    """Of the shards. `arrow` is the faster to write, and `parquet` the smaller."""


RecordSettings: TypeAlias = bool | RecordOptions
DataSettings: TypeAlias = None
