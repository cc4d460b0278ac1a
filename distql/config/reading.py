"""From a file or a dict, and `--set` overrides, to a valid config or an error that says where."""

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from distql.config.keys import is_under
from distql.config.model import Config
from distql.config.validation import validate
from distql.config.yaml_files import Document
from distql.errors import ConfigError, UsageError

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]

#: Setting one of these drops the other.
_ALTERNATIVES = {"train.steps": "episodes", "train.episodes": "steps"}


@dataclass(frozen=True)
class Source:
    """A config as the user gave it."""

    data: dict[str, Any]
    base: Path
    document: Document | None = None
    overridden: tuple[str, ...] = ()

    @classmethod
    def of(cls, config: ConfigLike) -> "Source":
        if isinstance(config, Mapping):
            return cls(dict(config), Path.cwd())
        return cls.of_document(Document.read(Path(config)), Path(config).absolute().parent)

    @classmethod
    def of_document(cls, document: Document, base: Path) -> "Source":
        if not isinstance(document.data, dict):
            raise UsageError(f"{document.name}: expected settings, such as `env: {{id: Taxi-v4}}`")
        return cls(document.data, base, document)

    @property
    def name(self) -> str:
        return Path(self.document.name).stem if self.document else "run"

    def with_assignments(self, assignments: Sequence[str]) -> "Source":
        """With the `key=value` arguments of `--set`, whose values are YAML."""
        values = {}
        for assignment in assignments:
            key, equals, text = assignment.partition("=")
            if not equals or not key.strip():
                raise UsageError(f"--set {assignment}: expected key=value, as in train.steps=1000")
            values[key.strip()] = Document(text, f"--set {key}").data
        return replace(self.with_values(values), overridden=(*self.overridden, *values))

    def with_values(self, values: Mapping[str, Any]) -> "Source":
        """With each dotted key set."""
        data = dict(self.data)
        for key, value in values.items():
            *parents, last = key.split(".")
            section = data
            for parent in parents:
                inner = section.get(parent)
                section[parent] = section = _copied(inner)
            section[last] = value
            if key in _ALTERNATIVES and value is not None:
                section.pop(_ALTERNATIVES[key], None)
        return replace(self, data=data)

    def validate(self) -> Config:
        if self.document and "env" not in self.data and self.data.keys() & {"payoffs", "states"}:
            name = self.document.name
            raise UsageError(f"{name} is a game; name it in a config, as `env: {{id: {name}}}`")
        with self.locating_errors():
            return validate(Config, self.data, base=self.base)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Add the file and line to any `ConfigError` that lacks them."""
        try:
            yield
        except ConfigError as error:
            if any(is_under(error.key, key) for key in self.overridden):
                place = "--set"
            else:
                place = self.document.place_of(error.key) if self.document else ""
            raise ConfigError(error.key, error.problem, error.place or place) from None


def _copied(section: Any) -> dict[str, Any]:
    return copy.copy(section) if isinstance(section, dict) else {}
