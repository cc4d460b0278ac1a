"""What users call. The command line is a thin layer over these."""

from collections.abc import Mapping
from typing import Any

from distql.config.reading import ConfigLike, Source
from distql.run import Run
from distql.storage import run_folder
from distql.storage.folder import Location
from distql.storage.lock import exclusive
from distql.storage.run_folder import RunFolder
from distql.training import runs
from distql.training.launch import Launch


def train(
    config: ConfigLike,
    out: Location | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    address: str | None = None,
    ray: bool = True,
    resume: bool = False,
) -> Any:
    """Train from a YAML file or a dict, as `distql run` does. Returns a `Run`, or a `Study`.

    `overrides` sets dotted keys. `ray=False` keeps all workers in this process. `resume`
    continues `out` if it exists.
    """
    return carry_out(
        Source.of(config).with_values(overrides or {}), Launch(out, address, ray), resume
    )


def resume(
    folder: Location,
    *,
    overrides: Mapping[str, Any] | None = None,
    address: str | None = None,
    ray: bool = True,
) -> Any:
    """Continue a run or a study from its last checkpoint, as `distql resume` does."""
    saved = RunFolder(folder)
    return carry_on(saved, saved.source().with_values(overrides or {}), Launch(None, address, ray))


def load(folder: Location) -> Any:
    """Open a run or a study. This needs neither Ray nor the environment."""
    return Run(RunFolder(folder))


def carry_out(source: Source, launch: Launch, may_resume: bool) -> Any:
    if may_resume and launch.out is not None:
        folder = RunFolder(launch.out)
        if folder.exists(run_folder.CONFIG):
            runs.require_same(folder, runs.prepare(source).config)
            return carry_on(folder, folder.source(), launch)
    with launch.announcing_compilation():
        return load(runs.start(source, launch).location)


def carry_on(
    folder: RunFolder, source: Source, launch: Launch, checkpoint: str | None = None
) -> Any:
    with exclusive(folder), launch.announcing_compilation():
        if checkpoint:
            folder.go_back_to(checkpoint)
        runs.resume(folder, source, launch)
    return load(folder.location)
