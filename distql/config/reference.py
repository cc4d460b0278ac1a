"""The config's JSON Schema and reference page, made from its models.

`python -m distql.config.reference docs` rewrites both.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from distql.config.model import Config

Schema = dict[str, Any]

_HEADING = """# Config reference

Only `env.id` is required. `--set key=value` overrides any key. This page and
[config.schema.json](config.schema.json) are made from the config's models, by
`python -m distql.config.reference docs`. For completion in an editor, start a config with
`# yaml-language-server: $schema=PATH/config.schema.json`.

Files are YAML 1.2 in UTF-8 or UTF-16, so `1e6` and `1_000_000` are numbers, while `yes` and `no`
are text. A file may hold 4 MB and 2 million values, nested 40 deep.
"""
_KINDS = {"integer": "whole number", "string": "text", "object": "mapping", "array": "list"}


def json_schema() -> Schema:
    """A study may leave `env` to its variants."""
    schema = Config.model_json_schema()
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["sweep"]}]
    return schema


def _title(name: str) -> str:
    return name.removesuffix("Settings").removesuffix("Section").removesuffix("Options")


def _kinds(schema: Schema) -> Iterator[str]:
    if schema.get("$ref", "").endswith("JsonValue"):
        yield "anything"
    elif "$ref" in schema:
        title = _title(schema["$ref"].rpartition("/")[2])
        yield f"[{title}](#{title.lower()})"
    elif "anyOf" in schema:
        for option in schema["anyOf"]:
            yield from _kinds(option)
    elif "enum" in schema or "const" in schema:
        yield from (f"`{value}`" for value in schema.get("enum", [schema.get("const")]))
    elif inner := schema.get("items") or schema.get("additionalProperties"):
        of = " or ".join(_kinds(inner)) if isinstance(inner, dict) else ""
        yield _KINDS[schema["type"]] + (f" of {of}" if of else "")
    elif schema.get("type", "null") != "null":
        yield str(_KINDS.get(schema["type"], schema["type"]))


def _rows(model: Schema) -> Iterator[str]:
    for key, field in model.get("properties", {}).items():
        default = field.get("default")
        shown = "" if default is None else f"`{json.dumps(default).strip(chr(34))}`"
        shown = "required" if key in model.get("required", ()) else shown
        meaning = " ".join(field.get("description", "").split()).replace("|", "\\|")
        yield f"| `{key}` | {', '.join(dict.fromkeys(_kinds(field)))} | {shown} | {meaning} |"


def _sections(schema: Schema) -> Iterator[tuple[str, Schema]]:
    """In the order in which they are first mentioned."""
    waiting = [("Top level", schema)]
    for title, model in waiting:
        yield title, model
        for name in re.findall(r"#/\$defs/(\w+)", json.dumps(model["properties"])):
            section = _title(name), schema["$defs"][name]
            if section not in waiting and "properties" in section[1]:
                waiting.append(section)


def _page(schema: Schema) -> Iterator[str]:
    yield _HEADING
    tables: dict[str, list[str]] = {}
    for title, model in _sections(schema):
        rows = list(_rows(model))
        wider = next((other for other in tables if set(rows) <= set(tables[other])), None)
        tables[title] = rows
        yield f"## {title}\n"
        if wider:
            keys = ", ".join(f"`{key}`" for key in model["properties"])
            yield f"These keys of [{wider}](#{wider.lower()}): {keys}.\n"
        else:
            yield "\n".join(["| Key | Takes | Default | Meaning |", "|---|---|---|---|", *rows, ""])


def files() -> dict[str, str]:
    return {
        "config.md": "\n".join(_page(Config.model_json_schema())),
        "config.schema.json": json.dumps(json_schema(), indent=1, ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    for name, text in files().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
