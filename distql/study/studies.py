"""Starting and resuming a study in its folder."""

import signal
import time
from contextlib import suppress
from typing import Any

from distql.config.keys import differences
from distql.config.reading import Source
from distql.config.yaml_files import to_yaml
from distql.errors import ConfigError, DistqlError, Interrupted, UsageError
from distql.storage import run_folder
from distql.storage.run_folder import RunFolder
from distql.study import provenance
from distql.study.backlog import Backlog
from distql.study.dispatch import work_on
from distql.study.in_process import InProcess
from distql.study.parts import Batch, PartWriter
from distql.study.plan import Plan, prepare, validated
from distql.study.publishing import Tallies
from distql.study.sweep import label_text
from distql.training.hosts import Host, LocalHost
from distql.training.launch import Launch

#: What `resume` may change besides `trials`: the settings that no result depends on.
_CHANGEABLE = ("train.step_timeout", "train.retries", "train.cpus_per_worker")
_SECONDS_BETWEEN_PUBLICATIONS = 10.0


def start(source: Source, launch: Launch) -> RunFolder:
    validated(source)
    launch.check_out_is_free()
    plan = prepare(source, launch.watcher)
    with launch.host(_needs_isolation(plan)) as host, launch.new_folder(source.name) as folder:
        _Conductor(plan, folder, launch).run(host)
    return folder


def resume(folder: RunFolder, source: Source, launch: Launch, as_started: bool = False) -> None:
    """Do the runs that are unfinished or failed. The caller holds the folder's lock.

    `source` is the folder's config with any changes, or else the config `as_started`.
    """
    if not as_started:
        _require_unchanged(folder, source)
    plan = prepare(source, launch.watcher)
    if as_started:
        saved, given = map(_with_labels_as_text, (folder.source().data, plan.as_data()))
        for key in differences(saved, given):
            hint = "; to change that, use `distql resume --set`" * (key in ("trials", *_CHANGEABLE))
            raise UsageError(f"{folder} was started with another `{key}`{hint}")
    if folder.exists(run_folder.SUMMARY):
        summary = folder.summary()
        if summary["status"] == "finished" and summary["finished"] == plan.runs:
            return
        if summary["finished"] and (file := provenance.changed_file(folder, plan)):
            problem = f"{file} has changed since this study's {summary['finished']:,} runs"
            if plan.runs > summary["runs"]:  # but a failure may have needed mending
                hint = f"delete {folder.show(provenance.CODE)} if that affects no result"
                raise UsageError(f"{problem}; start a new study, or {hint}")
            launch.watcher.note(f"{problem}, which are kept")
    with launch.host(_needs_isolation(plan)) as host:
        _Conductor(plan, folder, launch).run(host)


def _require_unchanged(folder: RunFolder, source: Source) -> None:
    saved = folder.source().data
    with source.locating_errors():
        for key in differences(saved, source.data):
            if key not in ("trials", *_CHANGEABLE):
                raise ConfigError(key, "cannot change when a study is resumed; `trials` can grow")
        if validated(source)[1] < saved["trials"]:
            raise ConfigError("trials", f"cannot shrink from {saved['trials']:,}")


def _with_labels_as_text(config: dict[str, Any]) -> dict[str, Any]:
    """A stored study may hold a whole number's label as text."""
    sweep = [
        entry | {"name": {axis: label_text(label) for axis, label in entry["name"].items()}}
        for entry in config.get("sweep", ())
    ]
    return config | {"sweep": sweep}


def _needs_isolation(plan: Plan) -> bool:
    """A Python environment may crash its process, and must not take the study along."""
    return plan.runs > 1 and any(cell.why_python for cell in plan.cells)


class _Conductor:
    def __init__(self, plan: Plan, folder: RunFolder, launch: Launch) -> None:
        self._plan, self._folder, self._launch, self._watcher = plan, folder, launch, launch.watcher
        folder.remove_partial_files("")
        self._tallies, self._writer = Tallies(plan, folder), PartWriter(folder)
        self._backlog = Backlog(self._tallies.succeeded())
        self._done = plan.runs - self._backlog.runs
        self._began, self._publish_at, self._has_failed = time.monotonic(), 0.0, False

    def run(self, host: Host) -> None:
        self._folder.write(run_folder.CONFIG, to_yaml(self._plan.as_data()))
        provenance.note_code(self._folder, self._plan)
        self._publish("running")
        for reason in dict.fromkeys(cell.why_python for cell in self._plan.cells):
            self._launch.explain_python_path(reason)
        try:
            self._work(host)
            self._writer.flush()
            self._play_across(host)
        except KeyboardInterrupt as interrupt:
            self._publish("interrupted")
            number = getattr(interrupt, "signal_number", signal.SIGINT)
            raise Interrupted(number, str(self._folder)) from None
        except Exception:
            with suppress(DistqlError):
                self._publish("failed")
            raise
        self._publish("finished")

    def _work(self, host: Host) -> None:
        self._watcher.begin(self._plan.runs, "runs")
        if not isinstance(host, LocalHost):
            self._work_on_ray(host)
            return
        here = InProcess(self._plan, self._backlog, host, self._deliver)
        here.work(may_give_way=self._launch.use_ray)
        if self._backlog.runs:
            self._writer.flush()
            with self._launch.host(parallel=True) as on_ray:
                self._work_on_ray(on_ray)

    def _work_on_ray(self, host: Host) -> None:
        try:
            work_on(host, self._plan, self._backlog, self._deliver, self._tick)
        finally:
            self._writer.flush()  # before Ray's shutdown, which takes its time

    def _play_across(self, host: Host) -> None:
        self._tallies.catch_up()
        for variant in range(len(self._plan.cells)):
            host.signals.raise_if_received()
            self._tallies.add_cross_play(variant)

    def _deliver(self, batch: Batch) -> None:
        self._writer.add(batch)
        self._done += len(batch.trials)
        self._watcher.progress(self._done)
        for trial, own in zip(batch.trials, batch.own, strict=True):
            if "error" in own and not self._has_failed:
                self._has_failed, run = True, batch.variant * self._plan.trials + trial
                cause = own["error"].splitlines()[-1]
                self._watcher.note(f"run {run} failed, and the study goes on: {cause}")
        self._tick()

    def _tick(self) -> None:
        self._writer.flush_if_due()
        if time.monotonic() > self._publish_at:
            self._publish("running")

    def _publish(self, status: str) -> None:
        started = time.monotonic()
        self._writer.flush()
        self._tallies.publish(status)
        now = time.monotonic()
        wait = max(_SECONDS_BETWEEN_PUBLICATIONS, 30 * (now - started), (now - self._began) / 20)
        self._publish_at = now + wait
