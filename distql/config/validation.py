"""Validating data against a model, with one plain sentence for its first fault."""

import re
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from distql.errors import ConfigError, suggestion

Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: Any, prefix: str = "", base: Path = Path()) -> Model:
    """The model for `data`, or a `ConfigError` for its first fault. Keys follow `prefix`."""
    try:
        return model.model_validate(data, context={"base": base})
    except ValidationError as invalid:
        faults = [(_path_in(data, fault), fault) for fault in invalid.errors()]
    # A misspelt key explains a missing one. Of a union's faults, the deepest says the most.
    path, fault = min(faults, key=lambda f: (f[1]["type"] != "extra_forbidden", -len(f[0])))
    alternatives = [other for where, other in faults if where == path]
    key = ".".join(filter(None, [prefix, *path]))
    raise ConfigError(key, _explain(model, path, fault, alternatives))


def _path_in(data: Any, fault: ErrorDetails) -> list[str]:
    """The fault's location, without the labels that pydantic adds for the members of a union."""
    path = []
    for step in fault["loc"]:
        in_list = isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            path.append(str(step))
            data = data[step]
    return [*path, str(fault["loc"][-1])] if fault["type"] == "missing" else path


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in get_args(annotation) for model in _models_in(inner)]


def _keys_of(models: list[type[BaseModel]]) -> dict[str, list[type[BaseModel]]]:
    fields = [item for model in models for item in model.model_fields.items()]
    return {field.alias or name: _models_in(field.annotation) for name, field in fields}


def _unknown_key(root: type[BaseModel], path: list[str]) -> str:
    models = [root]
    for step in path[:-1]:
        models = _keys_of(models).get(step, models)
    siblings, name = _keys_of(models), path[-1]
    sections = _keys_of([root])
    homes = [f"{section}.{name}" for section in sections if name in _keys_of(sections[section])]
    if name in sections or homes:
        return f"unknown key here; did you mean `{name if name in sections else homes[0]}`?"
    if name.partition(".")[0] in siblings:
        return "unknown key; write each part of it on its own level"
    return "unknown key" + (suggestion(name, siblings) or f"; expected {', '.join(siblings)}")


def _explain(
    root: type[BaseModel], path: list[str], fault: ErrorDetails, alternatives: list[ErrorDetails]
) -> str:
    if fault["type"] == "extra_forbidden":
        return _unknown_key(root, path)
    if fault["type"] == "missing":
        return "is required"
    wanted = dict.fromkeys(map(_wanted, alternatives))
    problem = " or ".join(wanted).replace(" or expected ", " or ")
    value = fault["input"]
    if isinstance(value, dict) or "did you mean" in problem:
        return problem
    problem += f", got {value!r:.60}"
    if isinstance(value, str) and "\xa0" in value:
        return f"{problem}; replace its no-break space with a plain one"
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+([, ]\d+)+", value):
        return f"{problem}; write numbers as 0.5 or 1_000_000"
    choices = [o["ctx"]["expected"] for o in alternatives if o["type"] == "literal_error"]
    return problem + suggestion(value, re.findall(r"'([^']+)'", " ".join(choices)))


def _wanted(fault: ErrorDetails) -> str:
    if fault["type"] in ("model_type", "dict_type", "model_attributes_type"):
        return "expected a mapping of keys to values"
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] != "value_error":
        message = re.sub(r", (unable|got) .*", "", message)
    return message.replace("Input should be", "expected").replace(
        "a valid integer", "a whole number"
    )
