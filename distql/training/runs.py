"""Starting and resuming a single run in its folder."""

from distql.config.keys import differences, is_under
from distql.config.model import Config
from distql.config.reading import Source
from distql.envs.opening import open_task
from distql.errors import ConfigError, UsageError
from distql.storage import run_folder
from distql.storage.archives import Checkpoint
from distql.storage.run_folder import RunFolder
from distql.training.experiment import Experiment
from distql.training.launch import Launch
from distql.training.ledger import Ledger
from distql.training.signals import Signals
from distql.training.supervisor import Supervisor, compile_ahead

#: What `resume` may change. Anything else would make the checkpoint mean something different.
_CHANGEABLE = (
    "train.steps",
    "train.episodes",
    "train.max_time",
    "train.stop",
    "train.checkpoint_every",
    "train.step_timeout",
    "train.retries",
    "train.cpus_per_worker",
    "eval",
)


def prepare(source: Source) -> Experiment:
    with source.locating_errors():
        config = source.validate()
        # Opening a task steps its environment, which may hang even then.
        with Signals().caught() as signals, signals.watching(config.train.step_timeout):
            task = open_task(config.env, config.seed)
        signals.raise_if_received()
        return Experiment(config, task)


def start(source: Source, launch: Launch) -> RunFolder:
    experiment = prepare(source)
    launch.check_out_is_free()
    with source.locating_errors():
        _get_ready(experiment, launch)
    parallel = experiment.config.train.workers > 1
    with launch.host(parallel) as host, launch.new_folder(source.name) as folder:
        folder.write_config(experiment.config)
        Supervisor(experiment, host, folder, launch.watcher).run()
    return folder


def require_same(folder: RunFolder, config: Config) -> None:
    """That a resolved config is the one that the folder was started with."""
    saved = folder.source().validate().as_data()
    changed = differences(saved, config.as_data())
    for key in sorted(changed, key=_is_changeable, reverse=True):  # a budget changes schedules too
        hint = "; to change that, use `distql resume --set`" if _is_changeable(key) else ""
        raise UsageError(f"{folder} was started with another `{key}`{hint}")
    if saved != config.as_data():  # a requeued job may have its code in a new folder
        folder.write_config(config)


def resume(folder: RunFolder, source: Source, launch: Launch) -> None:
    """`source` is the folder's config, with any changes. The caller holds the folder's lock."""
    before = folder.source().validate()
    with source.locating_errors():
        changed = list(differences(before.as_data(), source.validate().as_data()))
        for key in changed:
            if not _is_changeable(key):
                raise ConfigError(key, "cannot change when a run is resumed")
        if source.validate().train.unit != before.train.unit:
            raise ConfigError(changed[0], f"this run's budget is in {before.train.unit}")
        is_finished = folder.exists(run_folder.SUMMARY) and folder.summary()["status"] == "finished"
        if is_finished and not changed:
            if source.validate() != before:  # the user's code has moved
                folder.write_config(source.validate())
            return
        experiment = Experiment(source.validate())
        checkpoints = [_reopened(folder.last_checkpoint(), experiment.config, changed)]
    _get_ready(experiment, launch)
    with launch.host(experiment.config.train.workers > 1) as host:
        folder.write_config(experiment.config)
        Supervisor(experiment, host, folder, launch.watcher).run(checkpoints.pop())


def _get_ready(experiment: Experiment, launch: Launch) -> None:
    launch.explain_python_path(experiment.trained_on.why_python)
    compile_ahead(experiment)


def _reopened(
    checkpoint: Checkpoint | None, config: Config, changed: list[str]
) -> Checkpoint | None:
    """A run that had ended goes on if its limits were changed."""
    if checkpoint:
        train = config.train
        spent = Ledger(**checkpoint.ledger).spent(train.unit)
        if train.budget < spent and f"train.{train.unit}" in changed:
            raise ConfigError(f"train.{train.unit}", f"the run has already taken {spent:,}")
        if any(key.startswith("train.") for key in changed):
            checkpoint.ledger["stopped_by"] = None
    return checkpoint


def _is_changeable(key: str) -> bool:
    return any(is_under(key, allowed) for allowed in _CHANGEABLE)
