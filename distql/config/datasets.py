"""The `record` and `data` sections."""

from typing import TypeAlias

RecordSettings = bool
DataSettings: TypeAlias = None
