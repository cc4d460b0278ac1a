"""The `encoder` section."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from distql.config.base import Count, Number, Positive, Reference, Settings, Whole

#: The ways to cut a dimension. A rule names one at most.
CUTS = ("bins", "edges", "round", "quantiles", "kmeans")
_WORDS = ("keep", "drop")

_Bins = Annotated[Count, Field(le=10**6)]
_Cells = Annotated[Count, Field(ge=2, le=1000)]


class CutSettings(Settings):
    bins: _Bins | list[_Bins] | None = None
    """Even bins from `low` to `high`. A list has one entry for each dimension."""
    low: Number | list[Number] | None = None
    """Where the first bin starts. By default, the environment's bound."""
    high: Number | list[Number] | None = None
    """Where the last bin ends. By default, the environment's bound."""
    edges: Annotated[list[Number], Field(min_length=1, max_length=10_000)] | None = None
    """The boundaries between bins. A value on one belongs to the bin above."""
    round: Positive | None = None
    """Round to the nearest multiple of this."""
    quantiles: _Cells | None = None
    """This many bins that random play visits equally often."""
    kmeans: _Cells | None = None
    """This many bins, placed by k-means on random play."""

    @model_validator(mode="after")
    def _check_cut(self) -> Self:
        if len(named := [cut for cut in CUTS if getattr(self, cut) is not None]) > 1:
            raise ValueError(f"give `{named[0]}` or `{named[1]}`, not both")
        if self.cut not in (None, "bins", "round") and (self.low, self.high) != (None, None):
            raise ValueError(f"`low` and `high` go with `bins` or `round`, not `{self.cut}`")
        if any(a >= b for a, b in pairwise(self.edges or ())):
            raise ValueError("`edges` must increase")
        return self

    @property
    def cut(self) -> str | None:
        return next((cut for cut in CUTS if getattr(self, cut) is not None), None)


DimensionRule = CutSettings | Literal["keep", "drop"]
_Name = Annotated[str, BeforeValidator(str, json_schema_input_type=str | int)]


class EncoderSection(CutSettings):
    """Its own way to cut applies to every dimension of a Box that has no rule."""

    model_config = Settings.model_config | {
        "json_schema_extra": {"additionalProperties": {"type": ["object", "string"]}}
    }

    dimensions: dict[_Name, DimensionRule] | None = None
    """A rule for each number or Dict key named: a way to cut, `keep` or `drop`. The rules may
    also stand directly under `encoder`."""
    tilings: Annotated[Count, Field(le=256)] | None = None
    """Tile coding: this many copies of the grid, each shifted by part of a bin."""
    clusters: Annotated[Count, Field(ge=2, le=2000)] | None = None
    """k-means over the continuous dimensions that have no rule, all together: this many cells."""
    centres: Annotated[list[list[Number]], Field(min_length=1, max_length=2000)] | None = None
    """The centres of those cells. `clusters` fits them."""
    scales: list[Positive] | None = None
    """The unit of each dimension in distances to `centres`. `clusters` fits them."""
    fit_steps: Annotated[Count, Field(le=10**6)] | None = None
    """Steps of random play for `quantiles`, `kmeans` and `clusters`. 10,000 by default."""
    history: Annotated[Count, Field(le=64)] | None = None
    """How many observations make a state, the present one included."""
    past_actions: Annotated[Whole, Field(le=64)] | None = None
    """How many of the latest actions are part of a state. By default, `history` - 1."""
    id: Reference | None = None
    """Your own subclass of `distql.OwnEncoder`, as `file.py:Name` or `package.module:Name`."""
    kwargs: dict[str, Any] | None = None
    """Its fields."""

    @model_validator(mode="before")
    @classmethod
    def _gather_rules(cls, given: Any) -> Any:
        """No setting takes a rule as its value, so a Dict key may share a setting's name."""
        if isinstance(given, list):
            given = dict(enumerate(given))
        if not isinstance(given, dict):
            return given
        rules = {
            key: value
            for key, value in given.items()
            if key not in ("dimensions", "kwargs") and _is_rule(key, value)
        }
        listed = given.get("dimensions") or {}
        if not rules or not isinstance(listed, dict):
            return given
        others = {key: value for key, value in given.items() if key not in rules}
        return others | {"dimensions": listed | rules}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key, value in self if value is not None]
        if self.id is not None:
            allowed = {"id", "kwargs", "history", "past_actions"}
            if unused := [key for key in given if key not in allowed]:
                raise ValueError(f"an encoder of your own takes no `{unused[0]}`")
        elif self.kwargs is not None:
            raise ValueError("`kwargs` goes with `id`")
        if self.clustered and (self.cut or (self.tilings or 1) > 1):
            raise ValueError(f"`clusters` cannot be combined with `{self.cut or 'tilings'}`")
        if self.scales and not self.centres:
            raise ValueError("`scales` goes with `centres`")
        if self.centres and len({*map(len, [*self.centres, self.scales or self.centres[0]])}) > 1:
            raise ValueError("each of `centres`, and `scales`, must have the same length")
        return self

    @property
    def clustered(self) -> bool:
        return bool(self.clusters or self.centres)


def _is_rule(key: Any, value: Any) -> bool:
    is_word = isinstance(value, str) and (value in _WORDS or key not in EncoderSection.model_fields)
    return is_word or isinstance(value, dict) or str(key).isdigit()


EncoderSettings = EncoderSection | None
