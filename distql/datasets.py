"""Collecting and converting datasets. The commands of the same names are a thin layer over this."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from distql.config.datasets import CollectSettings, RecordOptions
from distql.config.model import Config
from distql.config.reading import ConfigLike, Source
from distql.config.validation import validate
from distql.envs.task import Task
from distql.errors import UsageError
from distql.exporting import export_dataset
from distql.learning.policy import Policy
from distql.run import Collection, Run
from distql.storage.folder import Location
from distql.storage.run_folder import RunFolder
from distql.storage.trajectories.dataset import Dataset
from distql.training import runs
from distql.training.collecting import Collector, Harvest, Plan
from distql.training.evaluation import (
    episode_horizon,
    reopen_task,
)
from distql.training.launch import Launch
from distql.training.recording import Subject


def collect(
    source: Run | ConfigLike,
    out: Location,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    epsilon: float | None = None,
    seed: int | None = None,
    workers: int = 1,
    snapshot: int | None = None,
    format: str = "arrow",
    address: str | None = None,
    ray: bool = True,
) -> Collection:
    """Record a dataset from a run or its folder; given a config instead, from a random policy."""
    options = {"steps": steps, "episodes": episodes, "epsilon": epsilon, "seed": seed}
    more = {"workers": workers, "snapshot": snapshot, "format": format}
    return carry_out(source, validate(CollectSettings, options | more), Launch(out, address, ray))


def export(source: Run | Dataset | Location, to: str, out: Location) -> None:
    """Convert a dataset to `parquet`, `minari` or `npz`. Nothing is ever overwritten."""
    if not isinstance(source, Dataset):
        source = source.dataset if isinstance(source, Run) else Dataset(RunFolder(source))
    export_dataset(source, to, out)


def carry_out(source: Run | ConfigLike, settings: CollectSettings, launch: Launch) -> Collection:
    assert launch.out is not None
    RunFolder(launch.out).require_empty()
    with launch.announcing_compilation():
        plan = _plan(source, settings)
        if plan.time_limit != plan.subject.task.time_limit:
            cut = f"episodes are cut off at {plan.time_limit:,} steps"
            launch.watcher.tell(f"The environment has no time limit, so {cut}.")
        Collector(plan, 0, None).close()  # compile once, rather than in every actor
        with launch.host(settings.workers > 1) as host, launch.new_folder("dataset") as folder:
            Harvest(plan, host, folder, launch.watcher).run()
    return Collection(folder)


def _plan(source: Run | ConfigLike, settings: CollectSettings) -> Plan:
    if isinstance(source, Run):
        config, task, policy, about = _saved_policy(source, settings)
    elif isinstance(source, Mapping) or Path(source).is_file():
        config, task, policy, about = _random_policy(Source.of(source), settings)
    else:
        config, task, policy, about = _saved_policy(_open_run(source), settings)
    seed = config.seed if settings.seed is None else settings.seed
    env, options = config.as_data()["env"], RecordOptions(format=settings.format)
    subject = Subject(task, env, about, seed, settings.workers, options)
    if settings.steps:
        return Plan(subject, policy, about["epsilon"], "steps", settings.steps, task.time_limit)
    # A policy may never end an episode by itself.
    limit = episode_horizon(config, task)
    return Plan(subject, policy, about["epsilon"], "episodes", settings.episodes or 0, limit)


def _open_run(location: Location) -> Run:
    folder = RunFolder(location)
    if not folder.exists():
        raise UsageError(f"there is no run or config {folder}")
    if (kind := folder.summary()["kind"]) != "run":
        raise UsageError(f"{folder} is a {kind}; collect from a single run, or from a config")
    return Run(folder)


def _saved_policy(run: Run, settings: CollectSettings) -> tuple[Config, Task, Policy, dict]:
    if settings.snapshot is not None:
        run = run.snapshot(settings.snapshot)
    config, policy = run.config, run.policy
    task = reopen_task(config, policy)
    about: dict[str, Any] = {
        "kind": "saved",
        "epsilon": settings.epsilon or 0.0,
        "run": str(run.folder),
        "file": run.policy_name,
        "learner": config.as_data()["learner"],
    }
    return config, task, policy, about


def _random_policy(source: Source, settings: CollectSettings) -> tuple[Config, Task, Policy, dict]:
    if settings.snapshot is not None or settings.epsilon not in (None, 1):
        option = "epsilon" if settings.snapshot is None else "snapshot"
        raise UsageError(f"a config gives a random policy; `{option}` needs a trained run's folder")
    experiment = runs.prepare(source.with_values({"data": None}))
    about = {"kind": "random", "epsilon": 1.0}
    return experiment.config, experiment.task, experiment.policy(), about
