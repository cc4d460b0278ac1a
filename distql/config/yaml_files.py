"""Reading and writing YAML 1.2, with the line of every key."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from distql.errors import UsageError

MOST_BYTES = 4_000_000
MOST_VALUES = 2_000_000
DEEPEST = 40


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = DEEPEST
    yaml.constructor.yaml_constructors = yaml.constructor.yaml_constructors | {
        "tag:yaml.org,2002:timestamp": lambda _, node: node.value  # a date stays text
    }
    return yaml


def _count_values(node: Node, counted: dict[int, int]) -> int:
    """With aliases expanded, in time that follows the text. A cycle is too many."""
    if id(node) not in counted:
        counted[id(node)] = MOST_VALUES
        children = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            children = [value for _, value in node.value]
        counted[id(node)] = 1 + sum(_count_values(child, counted) for child in children)
    return counted[id(node)]


class Document:
    """A parsed file: its plain `data`, and where each key stands."""

    def __init__(self, text: str | bytes, name: str) -> None:
        self.name = name
        yaml = _yaml()
        try:
            self._root = yaml.compose(text)
            if self._root and _count_values(self._root, {}) > MOST_VALUES:
                raise UsageError(f"{name}: more than {MOST_VALUES:,} values")
            self.data = self._root and yaml.constructor.construct_document(self._root)
        except MarkedYAMLError as error:
            place = f"{name}:{error.problem_mark.line + 1}" if error.problem_mark else name
            raise UsageError(f"{place}: {_explain(error)}") from None
        except (YAMLError, ValueError, TypeError) as error:
            problem = str(error).splitlines()[0]
            raise UsageError(f"{name}: not YAML in UTF-8 or UTF-16: {problem}") from None

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                text = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None
        if len(text) > MOST_BYTES:
            raise UsageError(f"{path}: larger than {MOST_BYTES // 10**6} MB")
        return cls(text, str(path))

    def place_of(self, key: str) -> str:
        """`file:line` of a dotted key, or of as much of it as the file has."""
        node, place, rest = self._root, self.name, key
        while rest:
            if isinstance(node, MappingNode):
                children = [(str(name.value), name, value) for name, value in node.value]
            elif isinstance(node, SequenceNode):
                children = [(str(number), item, item) for number, item in enumerate(node.value)]
            else:
                break
            found = [child for child in children if f"{rest}.".startswith(f"{child[0]}.")]
            if not found:
                break
            name, marked, node = found[-1]
            place, rest = f"{self.name}:{marked.start_mark.line + 1}", rest[len(name) + 1 :]
        return place


def _explain(error: MarkedYAMLError) -> str:
    problem = str(error.problem)
    if isinstance(error, DuplicateKeyError):
        return problem.partition(" with value")[0].removeprefix("found ") + "; keep one of them"
    if "\\t" in problem:
        return "a tab; YAML indents with spaces"
    if "recursion depth" in problem:
        return f"nested more than {DEEPEST} deep"
    return f"not valid YAML: {problem}"


def to_yaml(data: Any) -> str:
    yaml = _yaml()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.width = 1000
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()
