"""The `shaping` section."""

from typing import Annotated, Any

from pydantic import field_validator

from distql.config.base import Number, Reference, Settings, may_stand_alone
from distql.errors import suggestion

GOAL_DISTANCE = "goal_distance"


class ShapingSection(Settings):
    potential: Reference
    """Φ: `goal_distance` on a grid, or your own function of the flattened observation, as
    `file.py:name`. It may stand alone, as in `shaping: goal_distance`."""
    scale: Number = 1.0
    """What Φ is multiplied by."""

    @field_validator("potential")
    @classmethod
    def _known(cls, name: Any) -> Any:
        if isinstance(name, str) and ":" not in name and name != GOAL_DISTANCE:
            hint = suggestion(name, [GOAL_DISTANCE])
            raise ValueError(f"expected {GOAL_DISTANCE} or file.py:name{hint}")
        return name


ShapingSettings = Annotated[ShapingSection, may_stand_alone("potential", ShapingSection)] | None
