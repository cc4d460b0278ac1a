"""What users call. The command line is a thin layer over these."""

from collections.abc import Mapping
from typing import Any

from distql.config.reading import ConfigLike, Source
from distql.config.study import is_study
from distql.encoders.own import trust
from distql.errors import UsageError
from distql.run import Collection, Run
from distql.storage import run_folder
from distql.storage.folder import Location
from distql.storage.lock import exclusive
from distql.storage.run_folder import RunFolder
from distql.study import studies
from distql.study.loaded import Study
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


def load(folder: Location, *, trust_code: bool = False) -> Any:
    """Open a run, a study or a collected dataset. This needs neither Ray nor the environment.

    It runs no code that the folder names. `trust_code` lets a policy use an encoder of your own.
    """
    saved = RunFolder(folder)
    kinds = {"run": Run, "study": Study, "dataset": Collection}
    loaded = kinds[saved.summary()["kind"]](saved)
    if trust_code and isinstance(loaded, Run):
        trust(loaded.policy.encoder)
    elif trust_code and isinstance(loaded, Study):
        for first in range(0, loaded.summary["runs"], loaded.summary["trials"]):
            trust(loaded.config_of(first).encoder)
    return loaded


def carry_out(source: Source, launch: Launch, may_resume: bool) -> Any:
    if may_resume and launch.out is not None:
        folder = RunFolder(launch.out)
        if folder.exists(run_folder.CONFIG):
            return _carry_on_as_started(folder, source, launch)
    start = studies.start if is_study(source.data) else runs.start
    with launch.announcing_compilation():
        return load(start(source, launch).location)


def carry_on(
    folder: RunFolder, source: Source, launch: Launch, checkpoint: str | None = None
) -> Any:
    with exclusive(folder), launch.announcing_compilation():
        if checkpoint:
            folder.go_back_to(checkpoint)
        kind = studies if is_study(folder.source().data) else runs
        kind.resume(folder, source, launch)
    return load(folder.location)


def _carry_on_as_started(folder: RunFolder, source: Source, launch: Launch) -> Any:
    was_study = is_study(folder.source().data)
    if was_study != is_study(source.data):
        raise UsageError(f"{folder} was started as a {'study' if was_study else 'single run'}")
    if not was_study:
        config = runs.prepare(source).config
        runs.require_same(folder, config)
        unsaved = {"data.paths": config.data.paths} if config.data else {}  # credentials
        return carry_on(folder, folder.source().with_values(unsaved), launch)
    with exclusive(folder), launch.announcing_compilation():
        studies.resume(folder, source, launch, as_started=True)
    return load(folder.location)
