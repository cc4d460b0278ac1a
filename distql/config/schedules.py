"""Settings that are a number or change over training."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from distql.config.base import NonNegative, Positive, Settings, Share

_KEYS: dict[str, tuple[list[str], dict[str, Any]]] = {  # required, then optional with defaults
    "constant": (["start"], {}),
    "linear": (["end"], {"start": 1.0, "over": None}),
    "exponential": ([], {"start": 1.0, "end": 0.0, "decay": None, "over": None}),
    "inverse": (["rate"], {"start": 1.0, "end": 0.0, "power": 1.0}),
    "visits": ([], {"start": 1.0, "end": 0.0, "rate": 1.0, "power": 1.0}),
    "piecewise": (["points"], {}),
    "spread": (["start", "rate"], {"end": 0.0}),
}
_SHAPE_KEYS = {key for required, optional in _KEYS.values() for key in (*required, *optional)}
_CLOCKLESS = ("constant", "spread")
#: The share of the budget that a schedule takes when its length is not given.
_DEFAULT_SHARE = 0.5


class Boost(Settings):
    above: NonNegative
    """A reward larger than this, in absolute value, boosts that step's α."""
    factor: Positive = 2.0
    """What α is multiplied by."""
    limit: Share = 0.5
    """The most that a boost raises α to."""


class ScheduleSettings(Settings):
    schedule: Literal[
        "constant", "linear", "exponential", "inverse", "visits", "piecewise", "spread"
    ]
    """The shape. `visits` is `inverse` on the number of earlier visits."""
    start: NonNegative | None = None
    """The first value. 1 by default."""
    end: NonNegative | None = None
    """The last value, or the floor."""
    over: Positive | None = None
    """How long `linear` or `exponential` takes to reach `end`. Half the budget by default."""
    decay: Annotated[Positive, Field(le=1)] | None = None
    """`exponential`: the factor for each tick of the clock."""
    rate: NonNegative | None = None
    """`inverse`, `visits`: start/(1 + rate·t)^power. `spread`: start - rate·Var Q(s,·)."""
    power: NonNegative | None = None
    """`inverse`, `visits`: the exponent. 1 by default."""
    points: Annotated[list[tuple[NonNegative, NonNegative]], Field(min_length=1)] | None = None
    """`piecewise`: pairs of time and value."""
    clock: Literal["steps", "episodes", "visits"] | None = None
    """What t counts, over all workers. By default, the unit of the budget."""
    per_worker: bool = False
    """Count each worker's own steps or episodes instead."""
    boost: Boost | None = None
    """For α only: a larger step after a large reward."""

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict) or str(given.get("schedule")) not in _KEYS:
            return given
        shape = given["schedule"]
        given = {key: value for key, value in given.items() if value is not None}
        required, optional = _KEYS[shape]
        if missing := [key for key in required if key not in given]:
            raise ValueError(f"a {shape} schedule needs `{missing[0]}`")
        if unused := sorted(given.keys() & (_SHAPE_KEYS - {*required, *optional})):
            raise ValueError(f"a {shape} schedule takes no `{unused[0]}`")
        return optional | ({"clock": "visits"} if shape == "visits" else {}) | given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.clock == "visits") != (self.schedule == "visits"):
            raise ValueError(
                "`clock: visits` goes with `schedule: visits`, and no other clock does"
            )
        if self.schedule == "exponential" and (self.decay is None) == (not self.end):
            if self.decay is None:
                raise ValueError("an exponential schedule needs `decay`, or an `end` above 0")
            if self.over is not None:
                raise ValueError("give an exponential schedule `decay` or `over`, not both")
        if self.schedule != "linear" and (self.end or 0) > (self.start or 0):
            raise ValueError(f"a {self.schedule} schedule falls, so `end` cannot exceed `start`")
        if any(a[0] >= b[0] for a, b in pairwise(self.points or ())):
            raise ValueError("the times of `points` must increase")
        return self

    @model_serializer(mode="wrap")
    def _compactly(self, serialise: Any) -> Any:
        written = {k: v for k, v in serialise(self).items() if v is not None and v is not False}
        return self.start if written.keys() == {"schedule", "start"} else written

    @classmethod
    def constant(cls, value: float) -> "ScheduleSettings":
        return cls(schedule="constant", start=value)

    @property
    def highest(self) -> float:
        return max(self.start or 0, self.end or 0, *(value for _, value in self.points or ()))

    def scaled(self, factor: float, most: float) -> "ScheduleSettings":
        """The same shape with its values multiplied, but starting no higher than `most`."""
        factor = min(factor, most / self.highest) if self.highest else factor

        def times(value: Any) -> Any:
            return value and float(f"{value * factor:.12g}")  # so that 0.1 × 0.1 reads 0.01

        points = self.points and [(t, times(value)) for t, value in self.points]
        rate = times(self.rate) if self.schedule == "spread" else self.rate
        changes = {"start": times(self.start), "end": times(self.end), "boost": None}
        return self.model_copy(update=changes | {"points": points, "rate": rate})

    def resolved(self, unit: str, budget: float, workers: int) -> "ScheduleSettings":
        """With its clock and length fixed, so that extending the run does not stretch it."""
        if self.schedule in _CLOCKLESS:
            return self
        changes: dict[str, Any] = {"clock": self.clock or unit}
        if self.schedule == "linear" or (self.schedule == "exponential" and self.decay is None):
            if self.over is None and changes["clock"] != unit:
                raise ValueError(f"needs `over`, because the budget is in {unit}")
            over = self.over or _DEFAULT_SHARE * budget / (workers if self.per_worker else 1)
            if self.schedule == "linear":
                changes["over"] = over
            else:
                assert self.start and self.end
                changes |= {"over": None, "decay": (self.end / self.start) ** (1 / over)}
        return self.model_copy(update=changes)


def _number_as_schedule(value: Any) -> Any:
    if isinstance(value, dict | ScheduleSettings):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("expected a number or a schedule")
    if not 0 <= value < float("inf"):
        raise ValueError("expected a number of 0 or more")
    return {"schedule": "constant", "start": value}


Scheduled = Annotated[
    ScheduleSettings,
    BeforeValidator(_number_as_schedule, json_schema_input_type=float | ScheduleSettings),
]
