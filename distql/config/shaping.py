"""The `shaping` section."""

from typing import TypeAlias

ShapingSettings: TypeAlias = None
