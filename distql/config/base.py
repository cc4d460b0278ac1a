"""What every section of the config shares."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
)

from distql import references


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """With these values for the keys that the user left out."""
        if not defaults:
            return self
        fallback = self.model_validate(defaults)
        left_out = fallback.model_fields_set - self.model_fields_set
        return self.model_copy(update={key: getattr(fallback, key) for key in left_out})


def base_folder(info: ValidationInfo) -> Path:
    """What a path in the config is relative to."""
    return (info.context or {}).get("base", Path())


def _reference(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str):
        return references.made_absolute(value, base_folder(info))
    if not callable(value):
        raise ValueError("expected a name")
    return value


#: A built-in's name, `file.py:Name` or `package.module:Name`; from Python, the thing itself.
Reference = Annotated[
    Any,
    PlainValidator(_reference, json_schema_input_type=str),
    PlainSerializer(references.name_of, when_used="json"),
]


def not_a_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number")
    return value


Number = Annotated[float, BeforeValidator(not_a_boolean)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(not_a_boolean)]
NonNegative = Annotated[float, Field(ge=0), BeforeValidator(not_a_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(not_a_boolean)]
Whole = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(not_a_boolean)]
Count = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(not_a_boolean)]
Seed = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(not_a_boolean)]


def may_stand_alone(key: str, section: type[Settings], kind: Any = str) -> BeforeValidator:
    """Lets the value of one key, which is of that kind, stand for its whole section."""
    return BeforeValidator(
        lambda value: value if isinstance(value, dict | section) else {key: value},
        json_schema_input_type=kind | section,
    )
