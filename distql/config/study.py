"""The keys that make a config a study."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from distql.config.base import Count, Settings

MOST_AXES = 12
MOST_VARIANTS = 2_000
MOST_RUNS = 1_000_000


class StudySettings(Settings):
    trials: Annotated[Count, Field(le=MOST_RUNS)] | None = None
    """How many seeds each variant runs, counting up from `seed`. 1 by default."""
    sweep: dict[str, Any] | list[dict[str, Any]] | None = None
    """The variants. A mapping crosses its axes, each a key with a list of values or a name with
    named groups of settings. A list holds one variant in each entry: a `name` and its settings."""
    skip: list[dict[str, Any]] | None = None
    """Variants to leave out. Each entry gives some axes a label, or a list of labels."""


def is_study(data: Mapping[str, Any]) -> bool:
    return any(data.get(key) is not None for key in StudySettings.model_fields)
