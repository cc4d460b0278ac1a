"""A study's plan: every variant checked against its task, and resolved."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from distql.config.model import Config
from distql.config.reading import Source
from distql.errors import ConfigError
from distql.study import columns
from distql.study.sweep import SECTIONS, Label, Variant, expand
from distql.training.checking import rehearse
from distql.training.experiment import Experiment
from distql.training.hosts import available_cpus
from distql.training.supervisor import compile_ahead
from distql.training.watcher import Watcher

_MOST_REHEARSED = 8


@dataclass(frozen=True)
class Cell:
    """A variant that is ready to run. It holds no task, which may be large."""

    name: str
    labels: dict[str, Label]
    config: Config
    agents: tuple[str, ...]
    why_python: str  # empty if the environment is compiled
    is_self_contained: bool  # not even its evaluation calls Python
    follows_seed: bool  # the task is drawn from it, so each run resolves it anew


@dataclass(frozen=True)
class Plan:
    cells: list[Cell]
    trials: int

    @property
    def runs(self) -> int:
        return len(self.cells) * self.trials

    @property
    def first_seed(self) -> int:
        return self.cells[0].config.seed

    @cached_property
    def settings(self) -> list[dict[str, Any]]:
        """Each variant's, by dotted key."""
        return [_by_dotted_key(cell.config) for cell in self.cells]

    @cached_property
    def differing(self) -> list[str]:
        """The keys that the variants disagree on."""
        keys = dict.fromkeys(key for own in self.settings for key in own)
        first, *others = self.settings
        return [key for key in keys if any(own.get(key) != first.get(key) for own in others)]

    def as_data(self) -> dict[str, Any]:
        """A config that reads back as this plan: what the variants share, then a list of them."""
        shared = {k: v for k, v in self.settings[0].items() if k not in self.differing}
        data = Source.of({}).with_values(shared).data | {"trials": self.trials}
        if self.cells[0].labels:
            data["sweep"] = [
                {"name": cell.labels} | {key: own[key] for key in self.differing if key in own}
                for cell, own in zip(self.cells, self.settings, strict=True)
            ]
        return data


def validated(source: Source) -> tuple[list[tuple[Variant, Config]], int]:
    """As far as that needs no environment: the variants with their configs, and the trials."""
    variants, trials = expand(source)
    with source.locating_errors():
        for axis in variants[0].labels.keys() & columns.RESERVED:
            raise ConfigError(f"sweep.{axis}", "is a column of the results; choose another name")
    configs = [variant.validate() for variant in variants]
    for variant, config in zip(variants, configs, strict=True):
        with variant.locating_errors():
            _refuse_what_needs_a_folder(config)
            if config.seed + trials > 2**63:
                raise ConfigError("seed", f"is too large to count {trials:,} trials up from")
    return list(zip(variants, configs, strict=True)), trials


def prepare(source: Source, watcher: Watcher) -> Plan:
    variants, trials = validated(source)
    watcher.stage("checking the variants")
    cells = []
    for variant, config in variants:
        with variant.locating_errors():
            cells.append(_cell(variant, config))
    return Plan(cells, trials)


def expected_seconds(plan: Plan) -> float | None:
    """Of training on this machine, from a brief trial of a few of the variants."""
    each = []
    for cell in plan.cells[:: -(-len(plan.cells) // _MOST_REHEARSED)]:
        if (seconds := rehearse(Experiment(cell.config))["expected_seconds"]) is None:
            return None
        each.append(seconds * min(cell.config.train.workers, available_cpus()))  # they take turns
    return sum(each) / len(each) * plan.runs / min(plan.runs, available_cpus())


def _refuse_what_needs_a_folder(config: Config) -> None:
    for key in ("record", "tensorboard"):
        if getattr(config, key):
            instead = f"`distql rerun DIR RUN --set {key}=true` repeats one run with it"
            raise ConfigError(key, f"a study's runs have no folders; {instead}")


def _cell(variant: Variant, given: Config) -> Cell:
    experiment = Experiment(given)
    compile_ahead(experiment)
    config, task = experiment.config, experiment.task
    if task.drawn_from_seed:
        config = config.model_copy(update={"env": given.env, "encoder": given.encoder})
    why_python = "" if experiment.trained_on.compiled else experiment.trained_on.why_python
    agents = task.interface.agents
    alone = not why_python and (task.is_own_step or not config.eval.episodes)
    traits = why_python, alone, task.drawn_from_seed
    return Cell(variant.name, variant.labels, config, agents, *traits)


def _by_dotted_key(config: Config) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.as_data().items():
        if key in SECTIONS:
            flat |= {f"{key}.{inner}": own for inner, own in value.items()}
        else:
            flat[key] = value
    return flat
