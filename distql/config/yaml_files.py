"""Reading and writing YAML 1.2, with the line of every key."""

import io
from itertools import pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from distql.config.keys import is_under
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


def _children(node: Node) -> list[Node]:
    if isinstance(node, MappingNode):
        return [value for _, value in node.value]
    return node.value if isinstance(node, SequenceNode) else []


def _check(node: Node, name: str, counted: dict[int, int]) -> int:
    """Returns the number of values with aliases expanded, in time that follows the text."""
    if id(node) not in counted:
        counted[id(node)] = MOST_VALUES  # which is what a cycle finds
        if isinstance(node, SequenceNode) and node.flow_style:
            _refuse_decimal_commas(node.value, name)
        counted[id(node)] = 1 + sum(_check(child, name, counted) for child in _children(node))
    if counted[id(node)] > MOST_VALUES:
        raise UsageError(f"{name}: more than {MOST_VALUES:,} values")
    return counted[id(node)]


def _refuse_decimal_commas(items: list[Node], name: str) -> None:
    """`[0,5, 1,5]` would read as four numbers. Only the spacing shows that two were meant."""
    tight = [(a, b) for a, b in pairwise(items) if b.start_mark.index - a.end_mark.index == 1]
    for a, b in tight if len(tight) < len(items) - 1 else ():
        if str(a.tag).endswith(":int") and str(b.tag).endswith(":int") and b.value.isdigit():
            raise UsageError(
                f"{name}:{a.start_mark.line + 1}: `{a.value},{b.value}` is ambiguous; write "
                f"{a.value}.{b.value} for a decimal, or `{a.value}, {b.value}` for two numbers"
            )


class Document:
    """A parsed file: its plain `data`, and where each key stands."""

    def __init__(self, text: str | bytes, name: str) -> None:
        self.name = name
        yaml = _yaml()
        try:
            self._root = yaml.compose(text)
            if self._root:
                _check(self._root, name, {})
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
            found = [child for child in children if is_under(rest, child[0])]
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
    if "\xa0" in "".join(getattr(error.problem_mark, "buffer", None) or ""):
        return f"not valid YAML: {problem}; replace any no-break space with a plain one"
    if "maximum depth" in problem:
        return f"nested more than {DEEPEST} deep"
    return f"not valid YAML: {problem}"


def to_yaml(data: Any) -> str:
    yaml = _yaml()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.width = 1000
    yaml.dump(data, text := io.StringIO())
    return text.getvalue()
