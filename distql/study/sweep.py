"""From `sweep` and `skip` to variants, each an ordinary config."""

import itertools
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from distql import references
from distql.config.keys import is_under
from distql.config.model import Config
from distql.config.reading import Source
from distql.config.study import MOST_AXES, MOST_RUNS, MOST_VARIANTS, StudySettings
from distql.config.validation import validate
from distql.errors import ConfigError, suggestion

Label = str | int | float | bool | None

#: A variant that gives one of these as a mapping changes only the keys in it.
SECTIONS = ("env", "learner", "train", "eval")
#: The axis of a list of named variants.
VARIANT = "variant"


class Change(NamedTuple):
    key: str
    value: Any
    origin: str  # the path to where it is written


class _Level(NamedTuple):
    """One place on an axis."""

    labels: dict[str, Label]
    changes: list[Change]


@dataclass(frozen=True)
class Variant:
    labels: dict[str, Label]  # by axis
    changes: list[Change]
    base: Source

    @property
    def name(self) -> str:
        parts = [
            f"{axis}={label_text(label)}" if "." in axis else label_text(label)
            for axis, label in self.labels.items()
        ]
        return ", ".join(parts) or "all"

    def validate(self) -> Config:
        source = self.base.with_values({change.key: change.value for change in self.changes})
        with self.locating_errors():
            return validate(Config, source.data, base=source.base)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Point at the sweep's line if the faulty setting is the sweep's, and name the variant."""
        with self.base.locating_errors():
            try:
                yield
            except ConfigError as error:
                which = f" (in the variant `{self.name}`)" if self.labels else ""
                if error.key in self.labels and error.problem.startswith("unknown key;"):
                    which = f". An argument of the environment is `env.kwargs.{error.key}`"
                place = error.place or self._place_of(error.key)
                raise ConfigError(error.key, error.problem + which, place) from None

    def _place_of(self, faulty: str) -> str:
        for key, _, origin in reversed(self.changes):
            if self.base.document and _overlap(key, faulty):
                return self.base.document.place_of(origin + faulty[len(key) :])
        return ""


def label_of(value: Any) -> Label:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Label):
        return value
    if callable(value):
        return references.name_of(value)
    return json.dumps(value, default=label_of, skipkeys=True, ensure_ascii=False).replace('"', "")


def label_text(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)


def expand(source: Source) -> tuple[list[Variant], int]:
    """The variants in order, the last axis changing fastest, and the number of trials."""
    own = {key: source.data.get(key) for key in StudySettings.model_fields}
    base = replace(source, data={k: v for k, v in source.data.items() if k not in own})
    with source.locating_errors():
        study = validate(StudySettings, own)
        sweep, trials = {} if study.sweep is None else study.sweep, study.trials or 1
        axes = [_listed(sweep)] if isinstance(sweep, list) else _crossed(sweep)
        if (count := math.prod(map(len, axes))) > MOST_VARIANTS:
            raise ConfigError("sweep", f"has {count:,} variants; the limit is {MOST_VARIANTS:,}")
        variants = [_combined(levels, base) for levels in itertools.product(*axes)]
        variants = _without(variants, study.skip or [])
        _check_names(variants)
        if (runs := len(variants) * trials) > MOST_RUNS:
            raise ConfigError("trials", f"makes {runs:,} runs; the limit is {MOST_RUNS:,}")
    return variants, trials


def _overlap(one: str, other: str) -> bool:
    return is_under(one, other) or is_under(other, one)


def _is_setting(key: Any) -> bool:
    return str(key).partition(".")[0] in Config.model_fields


def _changes(key: Any, value: Any, origin: str) -> list[Change]:
    if key == "seed" or key in StudySettings.model_fields:
        hint = "; `trials` gives every variant the same seeds" if key == "seed" else ""
        raise ConfigError(origin, f"`{key}` cannot differ between variants{hint}")
    if key in SECTIONS and isinstance(value, dict):
        return [Change(f"{key}.{name}", own, f"{origin}.{name}") for name, own in value.items()]
    return [Change(str(key), value, origin)]


def _group(settings: Any, origin: str) -> list[Change]:
    if not isinstance(settings, dict | None):
        raise ConfigError(origin, "expected settings, such as {learner.alpha: 0.1}")
    given = (settings or {}).items()
    return [change for key, value in given for change in _changes(key, value, f"{origin}.{key}")]


def _listed(entries: list[dict[str, Any]]) -> list[_Level]:
    levels: list[_Level] = []
    for number, entry in enumerate(entries):
        settings = dict(entry)
        name = settings.pop("name", None)
        if name is None:
            raise ConfigError(f"sweep.{number}", "needs a `name`")
        named = name if isinstance(name, dict) else {VARIANT: name}
        labels = {str(axis): label_of(label) for axis, label in named.items()}
        if levels and labels.keys() != levels[0].labels.keys():
            raise ConfigError(f"sweep.{number}.name", "must have the same axes as the first")
        levels.append(_Level(labels, _group(settings, f"sweep.{number}")))
    return levels


def _crossed(sweep: dict[str, Any]) -> list[list[_Level]]:
    axes = dict(pair for axis, given in sweep.items() for pair in _flattened(axis, given))
    return [_levels(axis, given) for axis, given in axes.items()]


def _flattened(axis: str, given: Any) -> list[tuple[str, Any]]:
    """`learner: {alpha: [0.1, 0.5]}` is `learner.alpha: [0.1, 0.5]`, and no named axis."""
    if not (_is_setting(axis) and isinstance(given, dict) and given):
        return [(axis, given)]
    if any(isinstance(inner, dict) and any(map(_is_setting, inner)) for inner in given.values()):
        return [(axis, given)]
    pairs = [pair for key, inner in given.items() for pair in _flattened(f"{axis}.{key}", inner)]
    return pairs if all(isinstance(values, list) for _, values in pairs) else [(axis, given)]


def _levels(axis: str, given: Any) -> list[_Level]:
    origin = f"sweep.{axis}"
    if isinstance(given, dict) and given:
        return [
            _Level({axis: label_of(name)}, _group(settings, f"{origin}.{name}"))
            for name, settings in given.items()
        ]
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple | range) or not given:
        raise ConfigError(origin, "expected a list of values, or names with settings for each")
    return [
        _Level({axis: label_of(value)}, _changes(axis, value, f"{origin}.{number}"))
        for number, value in enumerate(given[: MOST_VARIANTS + 1])
    ]


def _combined(levels: tuple[_Level, ...], base: Source) -> Variant:
    # A whole value goes in before any part of it, whichever axis comes first.
    changes = sorted((c for level in levels for c in level.changes), key=lambda c: c.key.count("."))
    origins: dict[str, str] = {}
    for key, _, origin in changes:
        if key in origins:
            raise ConfigError(origin, f"sets `{key}`, which `{origins[key]}` sets too")
        origins[key] = origin
        for given in base.overridden:
            if is_under(given, key):
                raise ConfigError(given, "would have no effect, because the sweep sets it")
    labels = {axis: label for level in levels for axis, label in level.labels.items()}
    return Variant(labels, changes, base)


def _without(variants: list[Variant], skip: list[dict[str, Any]]) -> list[Variant]:
    if not variants:
        raise ConfigError("sweep", "has no variants")
    known = {axis: {label_text(v.labels[axis]) for v in variants} for axis in variants[0].labels}
    for number, entry in enumerate(skip):
        wanted = {}
        for axis, given in entry.items():
            if axis not in known:
                problem = f"the sweep has no such axis{suggestion(axis, known)}"
                raise ConfigError(f"skip.{number}.{axis}", problem)
            listed = given if isinstance(given, list) else [given]
            wanted[axis] = {label_text(label_of(label)) for label in listed}
            for label in wanted[axis] - known[axis]:
                problem = f"this axis has no `{label}`{suggestion(label, known[axis])}"
                raise ConfigError(f"skip.{number}.{axis}", problem)
        variants = [
            variant
            for variant in variants
            if any(label_text(variant.labels[axis]) not in wanted[axis] for axis in wanted)
        ]
    if not variants:
        raise ConfigError("skip", "leaves no variant")
    return variants


def _check_names(variants: list[Variant]) -> None:
    if len(variants[0].labels) > MOST_AXES:
        raise ConfigError("sweep", f"has more than {MOST_AXES} axes")
    seen = set()
    for variant in variants:
        if variant.name in seen:
            raise ConfigError("sweep", f"has the variant `{variant.name}` twice")
        seen.add(variant.name)
